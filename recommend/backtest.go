package recommend

import "github.com/headroom-dev/headroom/internal/fleet"

// Backtest is how settings would have fared on the newest days, which the advice in it was not fitted to.
type Backtest struct {
	Window fleet.Window
	// Advised is what the method would have advised when the window began.
	Current, Advised Trial
}

// Trial is how one setting would have fared.
type Trial struct {
	CPU, Memory fleet.Setting
	// Shares of the time for which usage is known.
	TimeAboveRequest, ThrottledTime float64
	// Days on which memory peaked above the request, and on which the limit would have killed.
	DaysAboveRequest, OOMDays int
}

// heldOut is a week, or with less than two weeks of history, half of it.
func (u *usage) heldOut() int { return min(7, len(u.cpu)/2) }

// advisedBefore returns what the method would have advised some days ago, knowing nothing of the cluster's bounds.
func (c *container) advisedBefore(daysAgo int) (cpu, memory fleet.Setting, ok bool) {
	scratch := &container{Recommendation: &Recommendation{Window: c.Window, Tier: c.Tier}, pod: c.pod, of: c.of, usage: c.usage}
	var settings []fleet.Setting
	for _, resource := range fleet.Sized {
		d := scratch.fit(resource, daysAgo)
		if d == nil || len(c.usage.days(resource, daysAgo)) == len(c.usage.days(resource, 0)) {
			return cpu, memory, false
		}
		scratch.applyTier(d)
		d.round()
		settings = append(settings, d.Advised)
	}
	return settings[0], settings[1], true
}

func (c *container) backtest() {
	days := c.usage.heldOut()
	if len(c.drafts) == 0 || days == 0 {
		return
	}
	if cpu, memory, ok := c.advisedBefore(days); ok {
		window := fleet.Window{From: c.Window.To - fleet.Time(days)*fleet.Day, To: c.Window.To}
		c.Backtest = &Backtest{window, c.usage.try(c.of.Current(fleet.CPU), c.of.Current(fleet.Memory), days), c.usage.try(cpu, memory, days)}
	}
}

// try replays the last so many days. Usage never shows above a limit, so throttling or a kill that
// really happened counts against any limit no higher than the one that caused it.
func (u *usage) try(cpu, memory fleet.Setting, days int) Trial {
	t := Trial{CPU: cpu, Memory: memory}
	passes := func(limit int64, use, hitAt float64) bool {
		return limit != 0 && (use > float64(limit) || hitAt >= float64(limit))
	}
	var values, above, slots, throttled int
	for day := len(u.cpu) - days; day < len(u.cpu); day++ {
		values, above = values+len(u.cpu[day]), above+len(u.cpu[day])-countBelow(u.cpu[day], float64(cpu.Request)+0.5)
		peak := u.day(u.memory, day).highest()
		if peak > float64(memory.Request)+0.5 {
			t.DaysAboveRequest++
		}
		if passes(memory.Limit, peak, u.day(u.killedAt, day).highest()) {
			t.OOMDays++
		}
	}
	for slot := u.until(days); slot < len(u.running); slot++ {
		if u.running[slot] > 0 {
			slots++
		}
		if u.running[slot] > 0 && passes(cpu.Limit, u.cpuPeak.at(slot), u.throttledAt.at(slot)) {
			throttled++
		}
	}
	t.TimeAboveRequest, t.ThrottledTime = float64(above)/float64(max(1, values)), float64(throttled)/float64(max(1, slots))
	return t
}
