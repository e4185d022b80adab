package forecast

import (
	"context"
	"fmt"
	"math"
	"slices"
)

// entry is one model's forecasts of ordinary days, compressed.
type entry struct {
	name string
	// final starts at the end of the history, and tests at each origin.
	final []float64
	tests map[int][]float64
	// err is the first failure, after which the model was not asked again.
	err error
}

// ask returns a model's compressed forecast, and checks it.
func ask(ctx context.Context, model Model, history Series, days int) ([]float64, error) {
	peaks, err := model.Predict(ctx, history, days)
	if err != nil {
		return nil, err
	}
	if len(peaks) < days {
		return nil, fmt.Errorf("it answered %d days of %d", len(peaks), days)
	}
	compressed := make([]float64, days)
	for i, peak := range peaks[:days] {
		if math.IsNaN(peak) || math.Abs(peak) > square(maxDemand) {
			return nil, fmt.Errorf("it answered %g for day %d", peak, i+1)
		}
		compressed[i] = compress(peak)
	}
	return compressed, nil
}

// contest runs the models on one history. All forecast ordinary days, from a history without its
// holidays and events, and the structural model's effects go on top.
type contest struct {
	peaks, ordinary Series
	days            int
	origins         []int
	// entries have a final forecast. The structural model's is the first.
	entries []entry
	// outlooks are by origin, the end of the history included.
	outlooks map[int][]outlook
}

func (c *contest) horizon(origin int) int { return min(backtestDays, len(c.peaks.Peaks)-origin) }

// enter asks for the forecast first and then goes back in time, so that a model that is down costs one time-out,
// and one that needs a long history keeps its later backtests.
func (c *contest) enter(ctx context.Context, model Model) entry {
	e := entry{name: model.Name(), tests: map[int][]float64{}}
	e.final, e.err = ask(ctx, model, c.ordinary, c.days)
	for _, origin := range slices.Backward(c.origins) {
		if e.err != nil {
			break
		}
		var test []float64
		if test, e.err = ask(ctx, model, c.ordinary.prefix(origin), c.horizon(origin)); e.err == nil {
			e.tests[origin] = test
		}
	}
	return e
}

// enterOwn goes forward in time, so that the structural model reads the history once.
func (c *contest) enterOwn(ctx context.Context, own *structural) (e entry) {
	e.name, e.tests, c.outlooks = own.Name(), map[int][]float64{}, map[int][]outlook{}
	for _, origin := range c.origins {
		c.outlooks[origin] = own.outlooks(origin, c.horizon(origin))
		if e.tests[origin], e.err = ask(ctx, own, c.ordinary.prefix(origin), c.horizon(origin)); e.err != nil {
			return e
		}
	}
	c.outlooks[len(c.peaks.Peaks)] = own.outlooks(len(c.peaks.Peaks), c.days)
	e.final, e.err = ask(ctx, own, c.ordinary, c.days)
	return e
}

// trials are the known days of the backtests that every entry answered.
func (c *contest) trials() []trial {
	trials, n := make([]trial, 0, len(c.origins)*backtestDays), len(c.entries)
	for _, origin := range c.origins {
		if slices.ContainsFunc(c.entries, func(e entry) bool { return e.tests[origin] == nil }) {
			continue
		}
		for i, o := range c.outlooks[origin] {
			day := origin + i
			if !known(c.peaks.Peaks[day]) {
				continue
			}
			values := make([]float64, 2*n)
			for model, e := range c.entries {
				values[model] = e.tests[origin][i]
				values[n+model] = expand(o.apply(values[model]))
			}
			age := float64(len(c.peaks.Peaks) - day)
			trials = append(trials, trial{o, day, c.peaks.Peaks[day], math.Exp2(-age / halfLife), values[:n], values[n:]})
		}
	}
	return trials
}
