// Package recommend turns a container's history into the request and limit that it should have.
// It is pure: no clock, no I/O and no SQL.
package recommend

import (
	"fmt"
	"math"
	"slices"

	"github.com/headroom-dev/headroom/analytics/inventory"
	"github.com/headroom-dev/headroom/internal/fleet"
)

// Lookback is how much history a recommendation reads, in seconds.
const Lookback = 35 * fleet.Day

// Signals lists what a History must hold.
var Signals = []fleet.Signal{fleet.CPUUsage, fleet.MemoryUsage}

// History is what all the replicas of one container did within a window.
type History struct {
	Container *inventory.Container
	Window    fleet.Window
	Days      []*fleet.SlotDay
}

// Confidence says how far a recommendation can be trusted.
type Confidence string

// The degrees of confidence.
const (
	None   Confidence = "NONE"
	Low    Confidence = "LOW"
	Medium Confidence = "MEDIUM"
	High   Confidence = "HIGH"
)

// Recommendation is the advice for one container.
type Recommendation struct {
	fleet.Scope
	Kind        string
	Replicas    int
	Window      fleet.Window
	HistoryDays float64
	Confidence  Confidence
	// CPU and Memory are nil where the history is too thin. Declined then says why.
	CPU, Memory *Advice
	Declined    string
}

// Advice is what to set for one resource.
type Advice struct {
	Current, Advised fleet.Setting
	Steps            []Step
}

// Step is one stage of the reasoning, with the setting that it led to.
type Step struct {
	Name, Reason string
	fleet.Setting
}

// Freed is what the advice frees across replicas, with memory weighed as cores. It is negative for growth.
func (r *Recommendation) Freed() float64 {
	freed := func(a *Advice) float64 {
		if a == nil {
			return 0
		}
		return float64(r.Replicas) * float64(a.Current.Request-a.Advised.Request)
	}
	return fleet.Worth(freed(r.CPU), freed(r.Memory))
}

// For sizes one container.
func For(h History) *Recommendation {
	c := h.Container
	r := &Recommendation{Scope: c.Scope, Kind: c.Owner.Kind, Replicas: max(1, c.RunningAt(c.LastSeen()-1)), Window: h.Window, Confidence: None}
	var seen fleet.Window
	var cpu, memory []float64
	for _, day := range h.Days {
		for i, seconds := range day.Seconds {
			if seconds == 0 || !h.Window.Contains(day.Cell(i).From) {
				continue
			}
			seen = seen.Union(day.Cell(i))
			if day.Signal == fleet.CPUUsage {
				cpu = append(cpu, day.Mean[i])
			} else {
				memory = append(memory, day.Peak[i])
			}
		}
	}
	r.HistoryDays = math.Round(float64(seen.Seconds())/fleet.Day*10) / 10
	switch {
	case seen.Seconds() < fleet.Day:
		r.Declined = "Less than a day of history: a whole daily cycle is needed."
		return r
	case r.HistoryDays < 3:
		r.Confidence = Low
	case r.HistoryDays < 7:
		r.Confidence = Medium
	default:
		r.Confidence = High
	}
	r.CPU = advise(fleet.CPU, c.Current(fleet.CPU), cpu, 0.95, 10, 1)
	r.Memory = advise(fleet.Memory, c.Current(fleet.Memory), memory, 1, 32*fleet.MiB, fleet.MiB)
	return r
}

func advise(resource fleet.Resource, current fleet.Setting, values []float64, quantile float64, floor, unit int64) *Advice {
	if len(values) == 0 {
		return nil
	}
	a := &Advice{Current: current}
	step := func(name string, request int64, format string, args ...any) {
		if request == a.Advised.Request && len(a.Steps) > 0 {
			return
		}
		a.Advised.Request = request
		if resource == fleet.Memory {
			a.Advised.Limit = (request*3/2 + unit - 1) / unit * unit
		}
		a.Steps = append(a.Steps, Step{name, fmt.Sprintf(format, args...), a.Advised})
	}
	slices.Sort(values)
	level := values[int(math.Ceil(quantile*float64(len(values))))-1]
	step("estimate", int64(math.Ceil(level)), "%.0f%% of readings were at or below %s.", 100*quantile, resource.Describe(level))
	step("margin", int64(math.Ceil(level*1.15)), "15%% is added for what history has not shown.")
	step("floor", max(floor, a.Advised.Request), "No request is below %s.", resource.Quantity(floor))
	step("rounding", (a.Advised.Request+unit-1)/unit*unit, "Rounded up to a whole %s.", resource.Quantity(unit))
	return a
}
