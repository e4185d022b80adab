package inventory

import "github.com/headroom-dev/headroom/internal/fleet"

// Real chains have three links at most (pod, ReplicaSet, Deployment, an operator's kind); this also ends cycles.
const longestChain = 8

type owned struct {
	namespace string
	fleet.Object
}

type owners map[owned]fleet.Object

// top follows a pod's owners upward. A pod that has none stands alone.
func (o owners) top(namespace, pod string) fleet.Object {
	object := fleet.Object{Kind: fleet.KindPod, Name: pod}
	for range longestChain {
		parent := o[owned{namespace, object}]
		if parent.Name == "" {
			break
		}
		object = parent
	}
	return object
}
