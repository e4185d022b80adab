package cli

import (
	"slices"

	"github.com/headroom-dev/headroom/internal/cli/client"
	"github.com/headroom-dev/headroom/internal/cli/render"
	"github.com/headroom-dev/headroom/internal/fleet"
)

// advice is either resource's advice, in one shape.
type advice struct {
	resource                                     fleet.Resource
	title                                        string
	request, limit, currentRequest, currentLimit *int64
	steps                                        []client.Step
}

func adviceOf(r client.Recommendation) []advice {
	cpu, memory := advice{resource: fleet.CPU, title: "CPU"}, advice{resource: fleet.Memory, title: "Memory"}
	if c := r.Cpu; c != nil {
		cpu.request, cpu.limit, cpu.currentRequest, cpu.currentLimit, cpu.steps = &c.RequestMillis, c.LimitMillis, c.CurrentRequestMillis, c.CurrentLimitMillis, c.Steps
	}
	if m := r.Memory; m != nil {
		memory.request, memory.limit, memory.currentRequest, memory.currentLimit, memory.steps = &m.RequestBytes, m.LimitBytes, m.CurrentRequestBytes, m.CurrentLimitBytes, m.Steps
	}
	return []advice{cpu, memory}
}

// quantity writes an amount as a manifest would, unless that would be an unreadable number of bytes.
func (a advice) quantity(amount *int64) string {
	switch {
	case amount == nil:
		return "none"
	case a.resource == fleet.Memory && *amount%fleet.MiB != 0:
		return "~" + a.resource.Describe(float64(*amount))
	}
	return a.resource.Quantity(*amount)
}

// changes gives the request's and the limit's.
func (a advice) changes() []string {
	if a.request == nil {
		return []string{render.Unknown, render.Unknown}
	}
	change := func(from, to *int64) string {
		if a.quantity(from) == a.quantity(to) {
			return a.quantity(to)
		}
		return a.quantity(from) + " → " + a.quantity(to)
	}
	return []string{change(a.currentRequest, a.request), change(a.currentLimit, a.limit)}
}

func nameOf(r client.Recommendation) string { return joined(&r.Namespace, &r.Workload, &r.Container) }

func (found recommendAnswer) write(page *render.Page) {
	if found.total == 0 {
		page.Line("%s has no usage to advise on. Import some with `headroom import`.", found.Cluster)
		return
	}
	page.Line("%s%s: %s, from usage up to %s UTC", found.Cluster, syntheticMark(found.Synthetic),
		render.Plural(found.total, "container"), render.Moment(found.Recommendations[0].Window.To))
	if found.explain {
		for _, r := range found.Recommendations {
			explain(page, r)
		}
	} else {
		page.Gap()
		headings := []string{"CONTAINER", ">REPLICAS", "CPU REQUEST", "CPU LIMIT", "MEMORY REQUEST", "MEMORY LIMIT", "CONFIDENCE"}
		page.Table(headings, mapped(found.Recommendations, func(r client.Recommendation) []string {
			both := adviceOf(r)
			return slices.Concat([]string{nameOf(r), render.Count(r.Replicas)}, both[0].changes(), both[1].changes(), []string{render.Words(r.Confidence)})
		}))
	}
	writeRest(page, len(found.Recommendations), found.total)
}

func explain(page *render.Page, r client.Recommendation) {
	page.Gap()
	page.Line("%s: %s, %g days of history, confidence %s", nameOf(r), render.Plural(r.Replicas, "replica"), r.HistoryDays, render.Words(r.Confidence))
	if r.Declined != nil {
		page.Line("  %s", *r.Declined)
	}
	for _, a := range adviceOf(r) {
		if a.request == nil {
			continue
		}
		page.Gap()
		page.Line("  %s: request %s, limit %s", a.title, a.changes()[0], a.changes()[1])
		page.Table([]string{"   ", "STEP", ">REQUEST", ">LIMIT", "WHY"}, mapped(a.steps, func(step client.Step) []string {
			return []string{"", step.Name, a.quantity(&step.Request), a.quantity(step.Limit), step.Reason}
		}))
	}
}
