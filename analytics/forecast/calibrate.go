package forecast

import (
	"cmp"
	"slices"
)

const (
	// priorDays of backtests weigh as much as what is assumed without them: they hold two days above the bound.
	priorDays = 40
	// maxTrust is under 1 because misses come in runs, so that even years of them hold few independent ones.
	maxTrust = 0.75
	// minReach keeps a bound above the median of a series that has never strayed.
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

// reachOf is how far the 95th percentile of misses lies above their median, shrunk toward a prior.
// Measuring from the median leaves out past bias, which the model has since learned from.
func reachOf(misses []miss, prior float64) float64 {
	days := map[int]bool{}
	for _, m := range misses {
		days[m.day] = true
	}
	trust := maxTrust * float64(len(days)) / float64(len(days)+priorDays)
	return trust*max(exceededBy(misses, 0.05)-exceededBy(misses, 0.5), minReach) + (1-trust)*prior
}

// exceededBy is the error above which lies a share of the weight of misses, which are sorted downwards.
func exceededBy(misses []miss, share float64) float64 {
	left := 0.0
	for _, m := range misses {
		left += share * m.weight
	}
	for _, m := range misses {
		if left -= m.weight; left <= 0 {
			return m.z
		}
	}
	return 0
}
