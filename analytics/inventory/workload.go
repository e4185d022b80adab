package inventory

import (
	"cmp"
	"slices"

	"github.com/headroom-dev/headroom/internal/fleet"
)

// Workload is the top owner of a set of pods. It keeps its history through every rollout.
type Workload struct {
	fleet.Scope
	// Kind is empty where no source gave it.
	Kind string
	// Containers are ordered by name.
	Containers []*Container
	// Seen runs from when the workload was first seen running to when it last was.
	Seen fleet.Window
}

// Container is one container of a workload's pod template.
type Container struct {
	fleet.Scope
	Owner *Workload
	// Replicas are ordered from the one that ran longest ago to the newest.
	Replicas []*Replica
}

// Replica is a container in one pod.
type Replica struct {
	fleet.Instance
	Of *Container
	// Running holds the times at which it ran.
	Running fleet.Timeline[fleet.Value]

	own, pod attributes
}

// ContainerNamed returns a container, or nil.
func (w *Workload) ContainerNamed(name string) *Container {
	for _, container := range w.Containers {
		if container.Container == name {
			return container
		}
	}
	return nil
}

// Replicas is the number of pods that ran when the workload was last seen.
func (w *Workload) Replicas() int {
	most := 0
	for _, container := range w.Containers {
		most = max(most, container.RunningAt(w.Seen.To-1))
	}
	return most
}

func (w *Workload) add(replica *Replica, kind string) {
	container := w.ContainerNamed(replica.Container)
	if container == nil {
		container = &Container{Scope: w.Scope, Owner: w}
		container.Container = replica.Container
		w.Containers = append(w.Containers, container)
	}
	replica.Of, container.Replicas = container, append(container.Replicas, replica)
	ran := replica.Running.Extent()
	if kind != "" && (w.Kind == "" || ran.To > w.Seen.To) {
		w.Kind = kind
	}
	w.Seen = w.Seen.Union(ran)
}

func (w *Workload) finish() {
	slices.SortFunc(w.Containers, func(a, b *Container) int { return a.Compare(b.Scope) })
	for _, container := range w.Containers {
		container.yieldStandIns()
		slices.SortStableFunc(container.Replicas, func(a, b *Replica) int {
			x, y := a.Running.Extent(), b.Running.Extent()
			return cmp.Or(cmp.Compare(x.To, y.To), cmp.Compare(x.From, y.From))
		})
	}
}

// yieldStandIns takes from a stand-in pod the time for which real pods are known, so that the two are never added.
func (c *Container) yieldStandIns() {
	isStandIn := func(r *Replica) bool { return fleet.IsStandIn(r.Pod) }
	i := slices.IndexFunc(c.Replicas, isStandIn)
	if i < 0 {
		return
	}
	standIn, covered := c.Replicas[i], fleet.Value{Amount: -1}
	line := slices.Clone(standIn.Running)
	for _, replica := range c.Replicas {
		for _, ran := range replica.Running {
			if replica != standIn {
				line.Set(ran.Window, covered)
			}
		}
	}
	standIn.Running = slices.DeleteFunc(line, func(s fleet.Stretch[fleet.Value]) bool { return s.Value == covered })
}

// Newest returns the replica that ran last, and of those the one that started last.
func (c *Container) Newest() *Replica { return c.Replicas[len(c.Replicas)-1] }

// LastSeen is the end of the container's last run.
func (c *Container) LastSeen() fleet.Time { return c.Newest().Running.Extent().To }

// Current returns the request and limit of the newest replica.
func (c *Container) Current(resource fleet.Resource) fleet.Setting {
	return c.Newest().SettingAt(resource, c.LastSeen()-1)
}

// RanIn lists the replicas that ran within a window.
func (c *Container) RanIn(window fleet.Window) []*Replica {
	return slices.DeleteFunc(slices.Clone(c.Replicas), func(r *Replica) bool { return len(r.Running.Overlapping(window)) == 0 })
}

// RunningAt counts the replicas that ran at a moment.
func (c *Container) RunningAt(moment fleet.Time) int {
	count := 0
	for _, replica := range c.Replicas {
		if _, running := replica.Running.At(moment); running {
			count++
		}
	}
	return count
}

// Attribute returns the history of one of the container's own attributes.
func (r *Replica) Attribute(name fleet.Attribute) fleet.Timeline[fleet.Value] { return r.own[name] }

// PodAttribute returns the history of one of its pod's attributes.
func (r *Replica) PodAttribute(name fleet.Attribute) fleet.Timeline[fleet.Value] { return r.pod[name] }

// SettingAt returns the request and limit that were known closest to a moment.
func (r *Replica) SettingAt(resource fleet.Resource, moment fleet.Time) fleet.Setting {
	request, _ := r.own[fleet.RequestOf(resource)].Near(moment)
	limit, _ := r.own[fleet.LimitOf(resource)].Near(moment)
	return fleet.Setting{Request: request.Amount, Limit: limit.Amount}
}

// Stay is a time in which a replica ran on one node with one request.
type Stay struct {
	fleet.Window
	Node    string
	Request int64
}

// Stays cuts the replica's running time within a window wherever its node or its request changes.
// A pod keeps both until it is known to have changed them, so what was seen once holds for its other times too.
func (r *Replica) Stays(resource fleet.Resource, window fleet.Window) []Stay {
	var stays []Stay
	nodes, requests := r.pod[fleet.OnNode], r.own[fleet.RequestOf(resource)]
	for _, ran := range r.Running.Overlapping(window) {
		for rest := ran.Intersect(window); !rest.Empty(); rest.From = stays[len(stays)-1].To {
			node, _ := nodes.Near(rest.From)
			request, _ := requests.Near(rest.From)
			end := min(nextChange(nodes, node, rest), nextChange(requests, request, rest))
			stays = append(stays, Stay{fleet.Window{From: rest.From, To: end}, node.Text, request.Amount})
		}
	}
	return stays
}

func nextChange(line fleet.Timeline[fleet.Value], from fleet.Value, window fleet.Window) fleet.Time {
	for _, stretch := range line.Overlapping(window) {
		if stretch.Value != from {
			return stretch.From
		}
	}
	return window.To
}
