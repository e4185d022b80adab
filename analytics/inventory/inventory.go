// Package inventory joins a cluster's dated facts into workloads, their containers and the replicas of those.
// It knows what ran where and what it asked for, but nothing of what it used.
package inventory

import (
	"cmp"
	"maps"
	"slices"

	"github.com/headroom-dev/headroom/internal/fleet"
)

// Inventory is everything that is known to have run in a cluster. It does not change once built.
type Inventory struct {
	// Workloads are ordered by namespace and name.
	Workloads []*Workload
	Nodes     map[string]fleet.Timeline[*fleet.Node]

	replicas map[fleet.Instance]*Replica
}

// Builder collects facts. Add spans and nodes in the order they were stored: later ones win.
// Each of the three kinds may be added by a goroutine of its own.
type Builder struct {
	owners     owners
	attributes map[fleet.Instance]attributes
	nodes      map[string]fleet.Timeline[*fleet.Node]
}

type attributes map[fleet.Attribute]fleet.Timeline[fleet.Value]

// NewBuilder starts an empty inventory.
func NewBuilder() *Builder {
	return &Builder{owners{}, map[fleet.Instance]attributes{}, map[string]fleet.Timeline[*fleet.Node]{}}
}

// AddOwner records who controls an object.
func (b *Builder) AddOwner(owner fleet.Owner) {
	b.owners[owned{owner.Namespace, owner.Child}] = owner.Parent
}

// AddSpan records an attribute of a pod or container.
func (b *Builder) AddSpan(span fleet.Span) {
	known := b.attributes[span.Instance]
	if known == nil {
		known = attributes{}
		b.attributes[span.Instance] = known
	}
	line := known[span.Attribute]
	line.Set(span.Window, span.Value)
	known[span.Attribute] = line
}

// AddNode records a node.
func (b *Builder) AddNode(node fleet.Node) {
	node.Pool = cmp.Or(node.Pool, fleet.DefaultPool)
	line := b.nodes[node.Name]
	line.Set(node.Window, &node)
	b.nodes[node.Name] = line
}

// Build joins the facts.
func (b *Builder) Build() *Inventory {
	inventory := &Inventory{Nodes: b.nodes, replicas: map[fleet.Instance]*Replica{}}
	workloads := map[fleet.Scope]*Workload{}
	for _, instance := range slices.SortedFunc(maps.Keys(b.attributes), compareInstances) {
		replica := &Replica{
			Instance: instance,
			own:      b.attributes[instance],
			pod:      b.attributes[fleet.Instance{Namespace: instance.Namespace, Pod: instance.Pod}],
		}
		replica.Running = replica.own[fleet.Seen]
		if instance.Container == "" || len(replica.Running) == 0 {
			continue
		}
		top := b.owners.top(instance.Namespace, instance.Pod)
		scope := fleet.Scope{Namespace: instance.Namespace, Workload: top.Name}
		if workloads[scope] == nil {
			workloads[scope] = &Workload{Scope: scope}
		}
		workloads[scope].add(replica, top.Kind)
		inventory.replicas[instance] = replica
	}
	inventory.Workloads = slices.SortedFunc(maps.Values(workloads), func(a, b *Workload) int { return a.Compare(b.Scope) })
	for _, workload := range inventory.Workloads {
		workload.finish()
	}
	return inventory
}

func compareInstances(a, b fleet.Instance) int {
	return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Pod, b.Pod), cmp.Compare(a.Container, b.Container))
}

// Replica returns the replica that an instance is, or nil if it never ran.
func (inv *Inventory) Replica(instance fleet.Instance) *Replica { return inv.replicas[instance] }

// Workload returns the named workload, or nil.
func (inv *Inventory) Workload(namespace, name string) *Workload {
	i, found := slices.BinarySearchFunc(inv.Workloads, fleet.Scope{Namespace: namespace, Workload: name}, (*Workload).Compare)
	if !found {
		return nil
	}
	return inv.Workloads[i]
}

// Namespaces lists the namespaces by name.
func (inv *Inventory) Namespaces() []string {
	names := make([]string, len(inv.Workloads))
	for i, workload := range inv.Workloads {
		names[i] = workload.Namespace
	}
	return slices.Compact(names)
}

// In lists the workloads of a namespace, or with "" of all.
func (inv *Inventory) In(namespace string) []*Workload {
	return fleet.Within(fleet.Scope{Namespace: namespace}, inv.Workloads, func(w *Workload) fleet.Scope { return w.Scope })
}

// NodesIn lists every stretch that a node spent in a pool, or with "" in any.
func (inv *Inventory) NodesIn(pool string) []fleet.Stretch[*fleet.Node] {
	var stretches []fleet.Stretch[*fleet.Node]
	for _, name := range slices.Sorted(maps.Keys(inv.Nodes)) {
		for _, stretch := range inv.Nodes[name] {
			if pool == "" || stretch.Value.Pool == pool {
				stretches = append(stretches, stretch)
			}
		}
	}
	return stretches
}

// NodesAt lists the nodes that a pool, or with "" the cluster, had at a moment, by name.
func (inv *Inventory) NodesAt(pool string, moment fleet.Time) []*fleet.Node {
	var nodes []*fleet.Node
	for _, stretch := range inv.NodesIn(pool) {
		if stretch.Contains(moment) {
			nodes = append(nodes, stretch.Value)
		}
	}
	return nodes
}

// PoolOf returns the pool that a node was in at a moment, or "" for a node that was never described.
func (inv *Inventory) PoolOf(node string, moment fleet.Time) string {
	if described, known := inv.Nodes[node].Near(moment); known {
		return described.Pool
	}
	return ""
}

// Pools lists every pool that has had a node, by name.
func (inv *Inventory) Pools() []string {
	pools := map[string]bool{}
	for _, line := range inv.Nodes {
		for _, stretch := range line {
			pools[stretch.Value.Pool] = true
		}
	}
	return slices.Sorted(maps.Keys(pools))
}
