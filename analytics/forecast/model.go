package forecast

import (
	"context"

	"github.com/headroom-dev/headroom/analytics/calendar"
)

// The names of the built-in models, as Request.Model takes them.
const (
	Structural    = "structural"
	SeasonalNaive = "seasonal-naive"
	Linear        = "linear"
)

// Series is the peaks of consecutive local days. NaN is unknown.
type Series struct {
	First calendar.Date
	Peaks []float64
}

// Model forecasts daily peaks.
type Model interface {
	Name() string
	// Predict fits the history and returns the median peak of each of the days that follow it.
	// It must not change the history. Backtests call it with several beginnings of one history.
	Predict(ctx context.Context, history Series, days int) ([]float64, error)
}
