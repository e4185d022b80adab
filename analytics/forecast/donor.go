package forecast

import (
	"context"
	"fmt"
)

// Donor is what a long series lends to short ones. It is safe for concurrent use.
type Donor struct {
	days int
	// year is nil if the series is shorter than one.
	year    []belief
	effects map[effect]belief
}

// PrepareDonor fits the request's Donor, in its Zone and with its Calendar and Events, up to From.
func PrepareDonor(ctx context.Context, r Request) (*Donor, error) {
	r = r.withDefaults()
	h, err := readHistory(r.Donor, r)
	if err != nil {
		return nil, fmt.Errorf("the donor series: %w", err)
	}
	days := occasions(r, h.First, h.end())
	d := newDesign(h.withoutWild(days), days, nil)
	m := newStructural(d, fitSpreads(ctx, d))
	m.readTo(len(d.values))
	lend := func(state int) belief {
		// A borrower follows its donor only roughly: to within a third of each effect.
		mean := m.filter.mean[state]
		return belief{mean, m.filter.row(state)[state] + square(mean/3)}
	}
	donor := &Donor{days: len(d.values), effects: make(map[effect]belief, len(m.states))}
	for state := m.year; state < m.month; state++ {
		donor.year = append(donor.year, lend(state))
	}
	for e, state := range m.states {
		donor.effects[e] = lend(state)
	}
	return donor, ctx.Err()
}

// borrow returns the request's donor, if it has one that knows more than a history of so many days.
// Two years show the yearly shape and every holiday twice, and need none.
func borrow(ctx context.Context, r Request, days int) (donor *Donor, err error) {
	if donor = r.Prepared; days >= 2*yearDays {
		return nil, nil
	}
	if donor == nil && len(r.Donor.Values) > 24*days {
		if donor, err = PrepareDonor(ctx, r); err != nil {
			return nil, err
		}
	}
	if donor == nil || donor.days <= days+7 {
		return nil, nil
	}
	return donor, nil
}
