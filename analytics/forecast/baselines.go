package forecast

import (
	"context"
	"math"

	"gonum.org/v1/gonum/stat"
)

// seasonalNaive repeats the last week.
type seasonalNaive struct{}

func (seasonalNaive) Name() string { return SeasonalNaive }

func (seasonalNaive) Predict(_ context.Context, history Series, days int) ([]float64, error) {
	return weekOnWeek(history, days, 1, 0), nil
}

// linearRule is a × current + b, where current is the peak a week earlier and a and b are fitted by least squares.
type linearRule struct{}

func (linearRule) Name() string { return Linear }

func (linearRule) Predict(_ context.Context, history Series, days int) ([]float64, error) {
	var current, next []float64
	for i := max(7, len(history.Peaks)-365); i < len(history.Peaks); i++ {
		if known(history.Peaks[i-7]) && known(history.Peaks[i]) {
			current, next = append(current, history.Peaks[i-7]), append(next, history.Peaks[i])
		}
	}
	if len(current) < 7 {
		return weekOnWeek(history, days, 1, 0), nil
	}
	_, a := stat.LinearRegression(current, next, nil, false)
	if math.IsNaN(a) {
		a = 1
	}
	// The rule is applied week after week, so any a above 1 would explode.
	a = min(max(a, 0), 1)
	return weekOnWeek(history, days, a, mean(next)-a*mean(current)), nil
}

// weekOnWeek makes each day a × the day a week before + b, starting from the latest known peak of each weekday.
func weekOnWeek(history Series, days int, a, b float64) []float64 {
	peaks := make([]float64, days)
	for i := range peaks {
		if i >= 7 {
			peaks[i] = max(0, a*peaks[i-7]+b)
			continue
		}
		j := len(history.Peaks) + i - 7
		for j >= 0 && !known(history.Peaks[j]) {
			j -= 7
		}
		if j >= 0 {
			peaks[i] = max(0, a*history.Peaks[j]+b)
		} else {
			peaks[i] = median(history.Peaks)
		}
	}
	return peaks
}
