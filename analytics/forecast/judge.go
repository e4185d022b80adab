package forecast

import (
	"context"
	"fmt"
	"slices"
)

// judge runs the contest and records the scores. It returns the weight of each entry,
// and how many spreads the 95% bound lies above the median.
func (f *Forecast) judge(ctx context.Context, r Request, c *contest, own *structural) (weights []float64, reach reaches, err error) {
	c.origins = origins(len(c.peaks.Peaks), maxOrigins)
	if r.Quick {
		c.origins = origins(len(c.peaks.Peaks), fewOrigins)
	}
	external, unused := f.enterExternal(ctx, r, c)
	c.entries = []entry{c.enterOwn(ctx, own)}
	if err := c.entries[0].err; err != nil {
		return nil, reach, fmt.Errorf("the %s model: %w", Structural, err)
	}
	for _, model := range []Model{seasonalNaive{}, linearRule{}} {
		if e := c.enter(ctx, model); e.final != nil {
			c.entries = append(c.entries, e)
		} else {
			unused = append(unused, ModelScore{Name: e.name, Note: "Not used: the history has no ordinary day."})
		}
	}
	c.entries = append(c.entries, external...)
	if err := ctx.Err(); err != nil {
		return nil, reach, err
	}

	trials := c.trials()
	if chosen := slices.IndexFunc(c.entries, func(e entry) bool { return e.name == r.Model }); chosen >= 0 {
		weights = make([]float64, len(c.entries))
		weights[chosen] = 1
	} else {
		weights = chooseWeights(trials, len(c.entries))
	}
	for i, e := range c.entries {
		score := ModelScore{Name: e.name, Error: backtestError(trials, i), Weight: weights[i]}
		switch {
		case len(trials) == 0:
			score.Note = "No backtest was possible, so the error is unknown."
		case e.err != nil:
			score.Note = fmt.Sprintf("Backtests stopped after %d of %d: %v", len(e.tests), len(c.origins), e.err)
		}
		f.Models = append(f.Models, score)
	}
	f.Models = append(f.Models, unused...)
	return weights, calibrate(trials, weights), nil
}

// enterExternal returns the external model's entry, or else a score that says why it has none.
// If it has one, the contest keeps to the few origins that it was asked about.
func (f *Forecast) enterExternal(ctx context.Context, r Request, c *contest) ([]entry, []ModelScore) {
	if r.External == nil {
		return nil, nil
	}
	named := r.Model == r.External.Name()
	if !named && (r.Quick || r.Model != "") {
		return nil, nil
	}
	few := *c
	few.origins = origins(len(c.peaks.Peaks), fewOrigins)
	e := few.enter(ctx, r.External)
	if e.final == nil || !named && e.err != nil && len(e.tests) == 0 {
		f.caveat("The model %s failed, so the forecast falls back on the built-in models: %v", e.name, e.err)
		return nil, []ModelScore{{Name: e.name, Note: fmt.Sprintf("Failed, and not used: %v", e.err)}}
	}
	c.origins = few.origins
	return []entry{e}, nil
}
