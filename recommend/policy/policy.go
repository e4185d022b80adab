// Package policy says how much risk each workload may take. It holds the tiers, and the rules that choose among them.
package policy

import "github.com/headroom-dev/headroom/internal/fleet"

// Tier names a level of service.
type Tier string

// The tiers.
const (
	Critical   Tier = "critical"
	Standard   Tier = "standard"
	Batch      Tier = "batch"
	BestEffort Tier = "best-effort"
)

// CPULimit says whether CPU limits are set.
type CPULimit string

// The choices.
const (
	AlwaysLimit CPULimit = "always"
	NeverLimit  CPULimit = "never"
	// LimitIfSet advises a limit only for a container that has one today.
	LimitIfSet CPULimit = "if-set"
)

// Bounds is how one resource is sized.
type Bounds struct {
	// Risk is the most that is accepted: for CPU the share of time above the request,
	// and for memory the chance that a day's peak is.
	Risk float64
	// Floor and Cap bound the request. A Cap of 0 is none.
	Floor, Cap int64
}

// Settings is how the workloads of one tier are sized.
type Settings struct {
	Tier        Tier
	CPU, Memory Bounds
	CPULimit    CPULimit
	// MaxStep is the largest change at one time, as a share of today's value. 0 is no cap.
	MaxStep float64
}

// Guaranteed reports whether requests equal limits.
func (s Settings) Guaranteed() bool { return s.Tier == Critical }

// Of returns the bounds of CPU or memory.
func (s Settings) Of(resource fleet.Resource) Bounds {
	if resource == fleet.CPU {
		return s.CPU
	}
	return s.Memory
}

// Defaults returns a tier's settings where no policy changes them.
func Defaults(tier Tier) Settings {
	s := Settings{Tier: tier, CPU: Bounds{Floor: 10}, Memory: Bounds{Floor: 32 * fleet.MiB}}
	switch tier {
	case Critical:
		s.CPU.Risk, s.Memory.Risk, s.CPULimit = 0.002, 0.01, AlwaysLimit
	case Batch:
		s.CPU.Risk, s.Memory.Risk, s.CPULimit = 0.25, 0.25, NeverLimit
	case BestEffort:
		s.CPU.Risk, s.Memory.Risk, s.CPULimit = 0.5, 0.5, NeverLimit
	default:
		s.CPU.Risk, s.Memory.Risk, s.CPULimit = 0.025, 0.1, LimitIfSet
	}
	return s
}
