package forecast

import (
	"math"
	"slices"
)

func known(value float64) bool { return !math.IsNaN(value) }

func square(x float64) float64 { return x * x }

func countKnown(values []float64) int {
	n := 0
	for _, value := range values {
		if known(value) {
			n++
		}
	}
	return n
}

// mean is that of the known values, and NaN if there are none.
func mean(values []float64) float64 {
	sum, n := 0.0, 0.0
	for _, value := range values {
		if known(value) {
			sum, n = sum+value, n+1
		}
	}
	return sum / n
}

// quantile is that of the known values, and NaN if there are none.
func quantile(values []float64, p float64) float64 {
	sorted := slices.DeleteFunc(slices.Clone(values), math.IsNaN)
	if len(sorted) == 0 {
		return math.NaN()
	}
	slices.Sort(sorted)
	rank := p * float64(len(sorted)-1)
	below, above := sorted[int(rank)], sorted[int(math.Ceil(rank))]
	return below + (above-below)*(rank-math.Floor(rank))
}

func median(values []float64) float64 { return quantile(values, 0.5) }
