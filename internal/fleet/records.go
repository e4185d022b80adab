package fleet

import "strings"

// Batch is what an import hands to storage. Every record can be stored again without changing a total.
type Batch struct {
	Tracks []Track
	Spans  []Span
	Owners []Owner
	Nodes  []Node
}

// Instance is one container of one pod: the thing that is observed. With no Container it is the pod itself.
type Instance struct {
	Namespace, Pod, Container string
}

// No pod can have a slash in its name, so a stand-in cannot be taken for one.
const standInPrefix = "workload/"

// StandInPod names the pod of a source that reports a workload without naming its pods.
func StandInPod(workload string) string { return standInPrefix + workload }

// IsStandIn reports whether StandInPod made the name.
func IsStandIn(pod string) bool { return strings.HasPrefix(pod, standInPrefix) }

// Attribute names something that holds for a while and then changes.
type Attribute string

// The attributes that do not depend on a resource.
const (
	// Seen says that a container was running. Every Track needs a Seen span over its readings.
	Seen Attribute = "seen"
	// OnNode belongs to a pod, and has the node's name as its Text.
	OnNode Attribute = "node"
)

// RequestOf is the attribute whose Amount is a container's request. An Amount of 0 says that it has none.
func RequestOf(r Resource) Attribute { return "request:" + Attribute(r) }

// LimitOf is the attribute whose Amount is a container's limit. An Amount of 0 says that it has none.
func LimitOf(r Resource) Attribute { return "limit:" + Attribute(r) }

// Value is what an attribute is set to.
type Value struct {
	Text   string
	Amount int64
}

// Span says that an attribute had a value throughout a window. Where spans overlap, the one stored last wins.
type Span struct {
	Instance
	Attribute Attribute
	Window
	Value
}

// Object names a Kubernetes object within a namespace. Kind is empty where the source does not give it.
type Object struct {
	Kind, Name string
}

// KindPod is the Kind of a pod.
const KindPod = "Pod"

// Owner says which object controls another. An empty Parent says that the child stands alone.
type Owner struct {
	Namespace     string
	Child, Parent Object
}

// Node is a machine as it was throughout a window. Where windows overlap, the one stored last wins.
type Node struct {
	Name string
	Window
	Pool        string
	Allocatable map[Resource]int64
}
