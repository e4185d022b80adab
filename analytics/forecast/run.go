package forecast

import (
	"context"

	"github.com/headroom-dev/headroom/internal/fleet"
)

type dayShape struct{}

// Donor is what a long series lends to short ones. It is safe for concurrent use.
type Donor struct{}

// PrepareDonor fits the request's Donor, in its Zone and with its Calendar and Events, up to From.
func PrepareDonor(context.Context, Request) (*Donor, error) { return &Donor{}, nil }

// Run makes the forecast.
func Run(context.Context, Request) (*Forecast, error) {
	return nil, fleet.Errorf(fleet.Unsupported, "no forecast model is built in")
}

// Hours spreads each day's peak over its hours.
func (f *Forecast) Hours() []Hour { return nil }
