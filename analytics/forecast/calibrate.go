package forecast

import (
	"cmp"
	"slices"
)

const (
	// priorDays of backtests weigh as much as what is assumed without them: they hold two days above the bound.
	priorDays = 40
	// minReach gives a model that has always been too high a bound above its median.
	minReach = 0.5
)

// reaches say, for each kind of day, how many of the model's spreads the 95% bound lies above the median.
type reaches [dayKinds]float64

// miss is a backtest's error, in spreads.
type miss struct {
	z, weight float64
	day       int
	kind      dayKind
}

// calibrate measures the reaches in the backtests. Each kind of day leans on all days,
// and those lean on errorShape, which is wide.
func calibrate(trials []trial, weights []float64) (r reaches) {
	misses := make([]miss, 0, len(trials))
	for _, t := range trials {
		if t.spread > 0 {
			misses = append(misses, miss{(compress(t.actual) - t.apply(blend(weights, t.ordinary))) / t.spread, t.weight, t.day, t.kind})
		}
	}
	slices.SortFunc(misses, func(a, b miss) int { return cmp.Compare(b.z, a.z) })
	all := reachOf(misses, errorShape95)
	for kind := range dayKinds {
		r[kind] = reachOf(slices.DeleteFunc(slices.Clone(misses), func(m miss) bool { return m.kind != kind }), all)
	}
	return r
}

// reachOf is the weighted 95th percentile of misses, which are sorted downwards, shrunk toward a prior.
func reachOf(misses []miss, prior float64) float64 {
	total, days := 0.0, map[int]bool{}
	for _, m := range misses {
		total, days[m.day] = total+m.weight, true
	}
	measured, above := 0.0, 0.0
	for _, m := range misses {
		if measured, above = m.z, above+m.weight; above >= 0.05*total {
			break
		}
	}
	trust := float64(len(days)) / float64(len(days)+priorDays)
	return trust*max(measured, minReach) + (1-trust)*prior
}
