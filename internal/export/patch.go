package export

import (
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/headroom-dev/headroom/internal/fleet"
)

type object = map[string]any

// resources is a container's resources as a merge patch, in which null removes a limit.
func (c Container) resources() object {
	requests, limits := object{}, object{}
	for _, resource := range fleet.Sized {
		change := c.Of(resource)
		if change == nil {
			continue
		}
		requests[string(resource)] = resource.Quantity(change.Advised.Request)
		if change.Advised.Limit > 0 {
			limits[string(resource)] = resource.Quantity(change.Advised.Limit)
		} else if change.Current.Limit > 0 {
			limits[string(resource)] = nil
		}
	}
	if len(limits) == 0 {
		return object{"requests": requests}
	}
	return object{"requests": requests, "limits": limits}
}

// Fields names the settings as autoscaling/v1 and most Helm charts do. Those that are zero are left out.
func (s Scaling) Fields() map[string]int {
	fields := map[string]int{}
	for name, value := range map[string]int{"minReplicas": s.Min, "maxReplicas": s.Max, "targetCPUUtilizationPercentage": s.Target} {
		if value > 0 {
			fields[name] = value
		}
	}
	return fields
}

// merge is the strategic-merge patch of the changed containers.
func (s *section) merge() object {
	patch := object{}
	for _, c := range s.changed {
		listed, _ := patch[c.list()].([]object)
		patch[c.list()] = append(listed, object{"name": c.Container, "resources": c.resources()})
	}
	for _, key := range slices.Backward(PodSpecPath(s.assumedKind())) {
		patch = object{key: patch}
	}
	return patch
}

// document is that patch with the object's identity.
func (s *section) document() object {
	patch := s.merge()
	patch["apiVersion"], patch["kind"] = kinds[s.assumedKind()].apiVersion, s.assumedKind()
	patch["metadata"] = object{"name": s.Name, "namespace": s.Namespace}
	return patch
}

func (s *section) patch() {
	switch {
	case !s.patchable():
	case kinds[s.Kind].custom:
		s.byHand("This kind has no strategic merge. Use the kustomize or kubectl format, or `headroom patch`, to set:")
	default:
		s.warnOfAssumedKind()
		s.yaml(s.document())
	}
	if hpa := s.HPA(); hpa != nil {
		s.text.WriteString("---\n")
		s.comment("For `kubectl patch %s`: in v2, a patch would replace all of the metrics.", hpaV1)
		s.yaml(object{
			"apiVersion": "autoscaling/v1", "kind": "HorizontalPodAutoscaler",
			"metadata": object{"name": hpa.Name, "namespace": s.Namespace}, "spec": hpa.Advised.Fields(),
		})
	}
}

// helm lays values out as `helm create` does, with a key for each container if there are several.
func (s *section) helm() {
	values := object{}
	for _, c := range s.changed {
		if len(s.own) == 1 {
			values["resources"] = c.resources()
		} else {
			values[c.Container] = object{"resources": c.resources()}
		}
	}
	if hpa := s.HPA(); hpa != nil {
		values["autoscaling"] = hpa.Advised.Fields()
	}
	if len(values) > 0 {
		s.yaml(values)
	}
}

func (s *section) yaml(value any) {
	encoder := yaml.NewEncoder(&s.text)
	encoder.SetIndent(2)
	// Maps of text and numbers always encode, and a strings.Builder takes every write.
	_ = encoder.Encode(value)
	_ = encoder.Close()
}
