package forecast

import (
	"math"
	"slices"
)

const (
	// backtestDays is how far ahead each backtest looks.
	backtestDays = 28
	// originStep shares no factor with 7, so that every weekday is tried at every horizon.
	originStep = 5
	// maxOrigins cover two years. An external model, which costs a call each, and a quick forecast get fewer.
	maxOrigins, fewOrigins = 146, 12
	// halfLife is the age in days at which a backtest's error counts half.
	halfLife = 365
)

// origins lists, in order, the lengths of history from which backtests start. Each keeps a third of the history,
// and at least a week.
func origins(days, most int) []int {
	earliest, step := max(7, days/3), originStep
	if most < maxOrigins {
		step = min(max(originStep, (days-earliest)/most), backtestDays+1)
	}
	var all []int
	for origin := days - originStep; origin >= earliest && len(all) < most; origin -= step {
		all = append(all, origin)
	}
	slices.Reverse(all)
	return all
}

// trial is one day of one backtest.
type trial struct {
	outlook
	day    int
	actual float64
	// weight falls with age.
	weight float64
	// ordinary is each model's compressed forecast of an ordinary day, and peaks is its forecast of this one.
	ordinary, peaks []float64
}

func blend(weights, values []float64) float64 {
	sum := 0.0
	for i, weight := range weights {
		sum += weight * values[i]
	}
	return sum
}

// backtestError is a model's absolute error as a share of demand.
func backtestError(trials []trial, model int) float64 {
	missed, total := 0.0, 0.0
	for _, t := range trials {
		missed += math.Abs(t.actual - t.peaks[model])
		total += t.actual
	}
	if total == 0 {
		return min(missed, 1)
	}
	return missed / total
}

// chooseWeights hands out shares one at a time, each to the model that most lowers the blend's error
// (Caruana et al., Ensemble Selection from Libraries of Models). The first model keeps those that the
// backtests are too few to award: it takes a week of tested days to award one.
func chooseWeights(trials []trial, models int) []float64 {
	// A model must gain a margin to win a share, since backtests overlap and small gains are luck.
	const shares, margin = 10, 0.01
	weights, sums := make([]float64, models), make([]float64, len(trials))
	tested := 0
	if len(trials) > 0 {
		tested = trials[len(trials)-1].day - trials[0].day + 1
	}
	for given := range shares {
		best, lowest := 0, math.Inf(1)
		for model := 0; model < models && given >= shares-tested/7; model++ {
			loss := 0.0
			for i, t := range trials {
				loss += t.weight * math.Abs(t.actual-(sums[i]+t.peaks[model])/float64(given+1))
			}
			if loss < lowest*(1-margin) {
				best, lowest = model, loss
			}
		}
		weights[best]++
		for i, t := range trials {
			sums[i] += t.peaks[best]
		}
	}
	for i := range weights {
		weights[i] /= shares
	}
	return weights
}
