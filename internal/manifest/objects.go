package manifest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/headroom-dev/headroom/internal/export"
	"github.com/headroom-dev/headroom/internal/fleet"
)

// objectName is a namespace and a name.
type objectName [2]string

// Editor writes advice into files' contents, and keeps a report of what it did. It does no I/O.
type Editor struct {
	Report
	namespace string
	// Each name has an entry for each cluster and kind that it runs as.
	workloads, byHPA map[objectName][]export.Workload
	// resized and rescaled hold the workloads with HPA advice whose manifest, and whose HPA's, were found.
	resized, rescaled map[string]bool
}

// NewEditor takes the workloads of one or more clusters, and the namespace of manifests that name none.
func NewEditor(advice []export.Workload, namespace string) *Editor {
	e := &Editor{
		Report: Report{Workloads: []Match{}, Notes: []Note{}}, namespace: cmp.Or(namespace, "default"),
		workloads: map[objectName][]export.Workload{}, byHPA: map[objectName][]export.Workload{},
		resized: map[string]bool{}, rescaled: map[string]bool{},
	}
	for _, w := range advice {
		name := objectName{w.Namespace, w.Name}
		e.workloads[name] = append(e.workloads[name], w)
		for _, c := range w.Containers {
			if c.HPA != nil {
				name[1] = c.HPA.Name
				e.byHPA[name] = append(e.byHPA[name], w)
			}
		}
	}
	return e
}

// Rewrite returns the content of a YAML or JSON file with the advice written in.
func (e *Editor) Rewrite(name string, content []byte) ([]byte, error) {
	f, err := parseFile(name, content)
	if err != nil {
		return nil, err
	}
	if err := e.edit(f, nil); err != nil {
		return nil, err
	}
	return f.content()
}

func (e *Editor) edit(f *file, uses []use) error {
	if len(uses) == 0 {
		uses = []use{{}}
	}
	for _, d := range f.documents {
		if err := e.object(d, d.tree, uses); err != nil {
			return err
		}
	}
	return nil
}

func (e *Editor) object(d *document, node *yaml.Node, uses []use) error {
	kind, members := textAt(node, "kind"), items(node)
	if strings.HasSuffix(kind, "List") {
		members = items(get(node, "items"))
	}
	for _, member := range members {
		if err := e.object(d, member, uses); err != nil {
			return err
		}
	}
	if kind == "HorizontalPodAutoscaler" {
		return e.autoscaler(d, node, uses)
	}
	pod, name := get(node, export.PodSpecPath(kind)...), textAt(node, "metadata", "name")
	if kind == "" || name == "" || get(pod, "containers") == nil && get(pod, "initContainers") == nil {
		return nil
	}
	names := e.names(node, name, uses)
	match := Match{File: d.file, Line: d.lineOf(node), Kind: kind, Namespace: names[0][0], Name: names[0][1]}
	if found := lookUp(e.workloads, names, kind); len(found) > 0 {
		w := export.Largest(found)
		match.Namespace, match.Name, match.Matched = w.Namespace, w.Name, true
		if err := e.containers(d, pod, w, slices.ContainsFunc(uses, func(u use) bool { return u.fragment }), &match); err != nil {
			return err
		}
	}
	e.Workloads = append(e.Workloads, match)
	return nil
}

// names lists what an object is called in the clusters, by each kustomization that uses it.
func (e *Editor) names(object *yaml.Node, name string, uses []use) (names []objectName) {
	for _, u := range uses {
		names = append(names, objectName{cmp.Or(u.namespace, textAt(object, "metadata", "namespace"), e.namespace), u.prefix + name + u.suffix})
	}
	return names
}

// lookUp finds the workloads of some names and a kind. An empty kind is any.
func lookUp(index map[objectName][]export.Workload, names []objectName, kind string) (found []export.Workload) {
	// A Rollout can take its template from a Deployment, and their pods are named alike.
	family := func(kind string) string { return strings.Replace(kind, "Rollout", fleet.KindDeployment, 1) }
	for _, name := range names {
		for _, w := range index[name] {
			if kind == "" || w.Kind == "" || family(w.Kind) == family(kind) {
				found = append(found, w)
			}
		}
	}
	return found
}

func (e *Editor) containers(d *document, pod *yaml.Node, w export.Workload, fragment bool, match *Match) error {
	listed := slices.Concat(items(get(pod, "containers")), items(get(pod, "initContainers")))
	for _, c := range w.Containers {
		i := slices.IndexFunc(listed, func(node *yaml.Node) bool { return textAt(node, "name") == c.Container })
		switch {
		case fragment && (i < 0 || get(listed[i], "resources") == nil): // Its resources are the base's business.
		case i < 0 || !c.Changes():
			e.unwritten(*match, w, c, "the manifest")
		default:
			s := setter{doc: d, node: listed[i]}
			if s.resources(c, fragment, "resources"); s.err != nil {
				return s.err
			}
			match.Changed = match.Changed || s.changed
			if w.HPA() != nil {
				e.resized[w.String()] = true
			}
		}
	}
	return nil
}

// unwritten says why a container's advice was not written, if it had any.
func (e *Editor) unwritten(at Match, w export.Workload, c export.Container, where string) {
	var text string
	switch {
	case c.Held():
		text = fmt.Sprintf("%s is left alone, as its advice is %s", c.Container, strings.ToLower(string(c.Status)))
	case !c.Changes():
		return
	case w.Injected(c):
		text = c.InjectionAdvice()
	default:
		text = fmt.Sprintf("%s is not in %s, and was not added: %s", c.Container, where, c.Summary())
	}
	e.note(at.File, at.Line, "%s: %s", w, text)
}

func (e *Editor) autoscaler(d *document, node *yaml.Node, uses []use) error {
	found := lookUp(e.byHPA, e.names(node, textAt(node, "metadata", "name"), uses), "")
	if target := get(node, "spec", "scaleTargetRef"); target != nil {
		found = lookUp(e.workloads, e.names(node, textAt(target, "name"), uses), textAt(target, "kind"))
	}
	if len(found) == 0 {
		return nil
	}
	w := export.Largest(found)
	hpa, s := w.HPA(), setter{doc: d, node: node}
	if hpa == nil {
		return nil
	}
	if !s.hpa(hpa.Advised) && hpa.Advised.Target != hpa.Current.Target {
		e.note(d.file, d.lineOf(node), "%s: this HPA has no CPU utilisation target to set to %d%%", w, hpa.Advised.Target)
	}
	if e.rescaled[w.String()] = true; s.changed {
		e.HPAsChanged++
	}
	return s.err
}
