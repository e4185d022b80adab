package export

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// templateKinds selects a workload of unknown kind. A target's fields are regular expressions.
const templateKinds = "Deployment|StatefulSet|DaemonSet|Job"

// kustomize writes entries of `patches`. Kustomize sets its namespace after it patches, so a target
// names one only where the text spans several.
func (s *section) kustomize(namespaced bool) {
	entry := func(kind, name string, patch any) {
		target := object{"kind": kind, "name": regexp.QuoteMeta(name)}
		if namespaced {
			target["namespace"] = s.Namespace
		}
		var inner section
		inner.yaml(patch)
		s.yaml([]struct {
			Target object
			Patch  string
		}{{target, inner.text.String()}})
	}
	switch {
	case !s.patchable():
	case kinds[s.Kind].custom:
		s.comment("This kind has no strategic merge. If a test fails, correct the container's position.")
		entry(s.Kind, s.Name, s.operations())
	case s.Kind == "":
		entry(templateKinds, s.Name, s.document())
	default:
		entry(s.Kind, s.Name, s.document())
	}
	if hpa := s.HPA(); hpa != nil {
		entry("HorizontalPodAutoscaler", hpa.Name, hpa.operations())
	}
}

func operation(op, path string, value any) object {
	return object{"op": op, "path": path, "value": value}
}

// operations is a JSON patch. Metrics do not give the containers' order, so each guess is tested before it is used.
func (s *section) operations() []object {
	var ops []object
	positions := map[string]int{}
	for _, c := range s.own {
		at := fmt.Sprintf("/%s/%s/%d", strings.Join(PodSpecPath(s.Kind), "/"), c.list(), positions[c.list()])
		if positions[c.list()]++; c.Changes() {
			ops = append(append(ops, operation("test", at+"/name", c.Container)), c.operations(at+"/resources")...)
		}
	}
	return ops
}

func (c Container) operations(at string) []object {
	exists := map[string]bool{}
	for _, change := range []*Change{c.CPU, c.Memory} {
		if change != nil {
			exists["requests"] = exists["requests"] || change.Current.Request > 0
			exists["limits"] = exists["limits"] || change.Current.Limit > 0
		}
	}
	// Adding a whole mapping would replace one that holds other resources, such as GPUs: hence the test.
	create := func(path string, value any) []object {
		return []object{operation("test", path, nil), operation("add", path, value)}
	}
	resources := c.resources()
	if !exists["requests"] && !exists["limits"] {
		return create(at, resources)
	}
	var ops []object
	for _, side := range slices.Sorted(maps.Keys(resources)) {
		amounts := resources[side].(object)
		if !exists[side] {
			ops = append(ops, create(at+"/"+side, amounts)...)
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(amounts)) {
			if path := at + "/" + side + "/" + name; amounts[name] == nil {
				ops = append(ops, object{"op": "remove", "path": path})
			} else {
				ops = append(ops, operation("add", path, amounts[name]))
			}
		}
	}
	return ops
}

func (h *HPA) operations() []object {
	ops := []object{operation("add", "/spec/minReplicas", h.Advised.Min), operation("add", "/spec/maxReplicas", h.Advised.Max)}
	if h.Advised.Target != h.Current.Target {
		const metric = "/spec/metrics/0/resource"
		ops = append(ops, operation("test", metric+"/name", "cpu"), operation("replace", metric+"/target/averageUtilization", h.Advised.Target))
	}
	return ops
}
