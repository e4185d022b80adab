package metrics

import "github.com/headroom-dev/headroom/internal/fleet"

const second = 1000

// Derive turns samples into records for a window of whole hours.
func Derive(fleet.Window, []fleet.Sampled) *fleet.Batch { return &fleet.Batch{} }
