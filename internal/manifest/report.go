package manifest

import (
	"fmt"
	"maps"
	"slices"
)

// Report says what was found, and what could not be done.
type Report struct {
	Workloads   []Match `json:"workloads"`
	HPAsChanged int     `json:"hpasChanged"`
	Notes       []Note  `json:"notes"`
}

// Match is a workload in a file. It is matched if a cluster runs it.
type Match struct {
	File      string `json:"file"`
	Line      int    `json:"line"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Matched   bool   `json:"matched"`
	Changed   bool   `json:"changed"`
}

// Note is something that the user should know. File and Line are set where it has a place.
type Note struct {
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
	Text string `json:"text"`
}

func (n Note) String() string {
	switch {
	case n.Line > 0:
		return fmt.Sprintf("%s, line %d: %s", n.File, n.Line, n.Text)
	case n.File != "":
		return n.File + ": " + n.Text
	}
	return n.Text
}

func (r *Report) note(file string, line int, format string, args ...any) {
	r.Notes = append(r.Notes, Note{file, line, fmt.Sprintf(format, args...)})
}

// Count counts distinct workloads, as a base and its overlays are one.
func (r *Report) Count() (found, matched, changed int) {
	all, known, edited := map[Match]bool{}, map[Match]bool{}, map[Match]bool{}
	for _, m := range r.Workloads {
		identity := Match{Kind: m.Kind, Namespace: m.Namespace, Name: m.Name}
		if all[identity] = true; m.Matched {
			known[identity] = true
		}
		if m.Changed {
			edited[identity] = true
		}
	}
	return len(all), len(known), len(edited)
}

// noteHalves warns where only one of a request and its HPA was found: a target is a share of the request.
func (e *Editor) noteHalves() {
	for _, name := range slices.Sorted(maps.Keys(e.resized)) {
		if !e.rescaled[name] {
			e.note("", 0, "%s: its HPA must change with its requests, and is not in these files: see `headroom export`", name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(e.rescaled)) {
		if !e.resized[name] {
			e.note("", 0, "%s: its requests must change with its HPA, and are not in these files: see `headroom export`", name)
		}
	}
}
