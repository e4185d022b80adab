package export

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// Format is a way to apply advice, as the API spells it.
type Format string

// The formats.
const (
	Patch     Format = "PATCH"
	Kustomize Format = "KUSTOMIZE"
	Helm      Format = "HELM"
	Kubectl   Format = "KUBECTL"
)

// Patches is the text for some workloads.
type Patches struct {
	Text string
	// WorkloadCount counts the workloads that have something to change.
	WorkloadCount int
}

// Write renders the open advice of the workloads. The text is empty if there is none.
func Write(format Format, workloads []Workload) Patches {
	namespaces := map[string]bool{}
	for _, w := range workloads {
		namespaces[w.Namespace] = true
	}
	var parts []string
	for _, w := range workloads {
		if !slices.ContainsFunc(w.Containers, Container.Changes) && w.HPA() == nil {
			continue
		}
		s := newSection(w)
		switch format {
		case Patch:
			s.patch()
		case Kustomize:
			s.kustomize(len(namespaces) > 1)
		case Helm:
			s.helm()
		case Kubectl:
			s.kubectl()
		}
		parts = append(parts, s.text.String())
	}
	text := strings.Join(parts, map[Format]string{Patch: "---\n", Helm: "---\n", Kubectl: "\n"}[format])
	if format == Kustomize && text != "" {
		text = "patches:\n" + text
	}
	return Patches{text, len(parts)}
}

// section is the text for one workload.
type section struct {
	Workload
	// own holds the containers that the manifest has, and changed those of them to write.
	own, changed []Container
	text         strings.Builder
}

func newSection(w Workload) *section {
	s := &section{Workload: w}
	s.comment("%s", strings.TrimSpace(w.Kind+" "+w.String()))
	for _, c := range w.Containers {
		switch {
		case !w.Injected(c):
			if s.own = append(s.own, c); c.Changes() {
				s.changed = append(s.changed, c)
			}
		case c.Changes():
			s.comment("%s", c.InjectionAdvice())
		}
	}
	return s
}

// comment keeps to one line whatever the names hold, so that nothing in them is run or parsed.
func (s *section) comment(format string, args ...any) {
	s.text.WriteString("# " + strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return unicode.ReplacementChar
		}
		return r
	}, fmt.Sprintf(format, args...)) + "\n")
}

// byHand gives the advice in words, where no text could apply it.
func (s *section) byHand(why string) {
	s.comment("%s", why)
	for _, c := range s.changed {
		s.comment("  %s: %s", c.Container, c.Summary())
	}
}

// patchable reports whether there are containers to change at a known place, and explains if the place is unknown.
func (s *section) patchable() bool {
	_, known := kinds[s.assumedKind()]
	if len(s.changed) > 0 && !known {
		s.byHand("Its operator decides where resources are set. Set these there:")
	}
	return len(s.changed) > 0 && known
}

func (s *section) warnOfAssumedKind() {
	if s.Kind == "" {
		s.comment("No source gave its kind: change Deployment if it is another.")
	}
}
