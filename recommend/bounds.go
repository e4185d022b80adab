package recommend

import (
	"math"

	"github.com/headroom-dev/headroom/internal/fleet"
)

// A setting this close to today's, or to the last advice, is not worth a rollout. A rise matters sooner than a cut.
const smallestRise, smallestCut = 0.025, 0.05

func unitOf(resource fleet.Resource) int64 {
	if resource == fleet.Memory {
		return fleet.MiB
	}
	return 1
}

func (c *container) applyPolicy() {
	for _, resource := range fleet.Sized {
		if d := c.drafts[resource]; d != nil {
			c.applyTier(d)
			c.limitStep(d)
			c.applyLimitRanges(d)
		}
	}
}

func (c *container) applyTier(d *draft) {
	bounds := c.pod.settings.Of(d.resource)
	if c.pod.settings.Guaranteed() {
		d.step("tier", d.atLeast(float64(d.Advised.Limit), 0), "The critical tier requests all that it may use.")
	}
	d.least = bounds.Floor
	d.step("floor", d.atLeast(float64(bounds.Floor), 0), "The policy's floor is %s.", d.quantity(bounds.Floor))
	if bounds.Cap > 0 {
		c.capAt(d, "cap", bounds.Cap, math.MaxInt64, "The policy's cap of "+d.quantity(bounds.Cap))
	}
}

// capAt lowers the request and the limit to what an obstacle allows, and says so.
func (c *container) capAt(d *draft, step string, request, limit int64, obstacle string) {
	if request = min(request, limit); c.pod.settings.Guaranteed() {
		limit = request
	}
	d.most, d.mostLimit = min(d.most, request), min(d.mostLimit, limit)
	wanted := d.Advised
	if d.step(step, fleet.Setting{Request: min(wanted.Request, request), Limit: min(wanted.Limit, limit)}, "%s allows no more.", obstacle) && wanted.Request > request {
		c.note(Capped, "%s holds its %s request below the %s that it needs.", obstacle, d.resource, d.quantity(wanted.Request))
	}
}

func (c *container) limitStep(d *draft) {
	step := c.pod.settings.MaxStep
	if step == 0 {
		return
	}
	toward := func(current, advised int64) int64 {
		if current == 0 || advised == 0 {
			return advised
		}
		unit := unitOf(d.resource) // Rounding up, later, must not take a rise past the step.
		return max(up(float64(current)*(1-step)), min(advised, max(current, int64(float64(current)*(1+step))/unit*unit)))
	}
	setting := fleet.Setting{Request: max(d.least, min(d.most, toward(d.Current.Request, d.Advised.Request))), Limit: toward(d.Current.Limit, d.Advised.Limit)}
	if c.pod.settings.Guaranteed() {
		setting.Limit = setting.Request
	}
	d.step("step", setting, "The policy allows a change of %s at a time.", percent(step))
}

func (c *container) applyLimitRanges(d *draft) {
	for name, facts := range c.pod.Inventory.Objects(c.Namespace, fleet.KindLimitRange, c.Window.To) {
		bound := func(constraint string) int64 {
			return facts.Near(fleet.RangeBound("Container", constraint, d.resource), fleet.Forever).Amount
		}
		d.least = max(d.least, bound("min"))
		d.step("limit-range", d.atLeast(float64(bound("min")), 0), "The LimitRange %s asks for at least %s.", name, d.quantity(bound("min")))
		if most := bound("max"); most > 0 {
			c.capAt(d, "limit-range", most, most, "The LimitRange "+name)
		}
		if ratio := float64(bound("maxLimitRequestRatio")) / 1000; ratio > 0 {
			// A lower limit could kill, and a higher request only costs.
			d.least = max(d.least, up(float64(roundUp(d.Advised.Limit, unitOf(d.resource)))/ratio))
			d.step("limit-range", d.atLeast(float64(d.least), 0), "The LimitRange %s keeps a limit within %g× its request.", name, ratio)
		}
	}
}

// fitNodes holds a pod's requests to what the largest node has, at the expense of its largest container.
func (p *pod) fitNodes() {
	for _, resource := range fleet.Sized {
		room, node := p.Inventory.LargestNode(resource, p.Window.To-1)
		if _, advised := p.requests(resource); room > 0 && advised > room {
			if c := p.largest(resource); c != nil {
				d := c.drafts[resource]
				c.capAt(d, "node", max(unitOf(resource), d.Advised.Request-(advised-room)), math.MaxInt64, "The largest node, "+node+", with "+d.quantity(room)+",")
			}
		}
	}
}

// largest returns the live container that is advised the most of a resource, or nil.
func (p *pod) largest(resource fleet.Resource) (largest *container) {
	for _, c := range p.live() {
		if c.drafts[resource] != nil && (largest == nil || c.setting(resource).Request > largest.setting(resource).Request) {
			largest = c
		}
	}
	return largest
}

func (c *container) finish() {
	for resource, d := range c.drafts {
		d.round()
		guaranteed := c.pod.settings.Guaranteed()
		if !d.settleOn(d.Current, guaranteed, "unchanged", "That is too close to today's setting to be worth a rollout.") {
			d.settleOn(c.previous.Of(resource).Advised, guaranteed, "steady", "That is close to the last advice, which therefore stands.")
		}
	}
}

func roundUp(amount, unit int64) int64 { return (amount + unit - 1) / unit * unit }

func (d *draft) round() {
	unit := unitOf(d.resource)
	within := func(amount, most int64) int64 { return min(roundUp(amount, unit), max(unit, most/unit*unit)) }
	d.step("rounding", fleet.Setting{Request: within(d.Advised.Request, d.most), Limit: within(d.Advised.Limit, d.mostLimit)}, "Rounded to whole Mi.")
}

// settleOn takes another setting in place of the advice, if it is as good.
func (d *draft) settleOn(other fleet.Setting, guaranteed bool, step, reason string) bool {
	near := func(a, b int64) bool {
		return float64(a) <= (1+smallestRise)*float64(b) && float64(a) >= (1-smallestCut)*float64(b)
	}
	allowed := other.Request >= d.least && other.Request <= d.most && other.Limit <= d.mostLimit && (!guaranteed || other.Request == other.Limit)
	if !allowed || !near(d.Advised.Request, other.Request) {
		return false
	}
	if near(d.Advised.Limit, other.Limit) {
		d.step(step, other, "%s", reason)
		return true
	}
	return !guaranteed && d.step(step, d.withRequest(float64(other.Request)), "%s", reason)
}
