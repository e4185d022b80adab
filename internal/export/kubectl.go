package export

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/headroom-dev/headroom/internal/fleet"
)

// hpaV1 has the CPU target as a field of its own, so that patching it keeps an HPA's other metrics.
const hpaV1 = "horizontalpodautoscalers.v1.autoscaling"

var shellWord = regexp.MustCompile(`^[\w./=-]+$`)

func (s *section) kubectl() {
	target := strings.ToLower(s.assumedKind()) + "/" + s.Name
	switch {
	case !s.patchable():
	case s.Kind == fleet.KindJob:
		s.byHand("A Job's pod template cannot be changed. Create it again with:")
	case s.Kind == fleet.KindPod:
		s.comment("Resizing needs Kubernetes 1.33. To remove a limit or change the QoS class, create the pod again.")
		s.pipe(s.command("patch", target, "--subresource=resize", "--patch", compact(s.merge())))
	case kinds[s.Kind].custom:
		s.comment("This kind has no strategic merge, so jq finds the containers by name.")
		s.pipe(s.command("get", target, "--output=json"), []string{"jq", s.jq()}, s.command("replace", "--filename=-"))
	default:
		s.warnOfAssumedKind()
		s.pipe(s.command("patch", target, "--patch", compact(s.merge())))
	}
	if hpa := s.HPA(); hpa != nil {
		s.pipe(s.command("patch", hpaV1+"/"+hpa.Name, "--patch", compact(object{"spec": hpa.Advised.Fields()})))
	}
}

func (s *section) command(args ...string) []string {
	return slices.Concat([]string{"kubectl", "--namespace=" + s.Namespace}, args)
}

func (s *section) jq() string {
	var filters []string
	for _, c := range s.changed {
		filters = append(filters, fmt.Sprintf("(.%s.%s[] | select(.name == %s).resources) |= ((. // {}) * %s | del(.limits[]? | nulls))",
			kinds[s.Kind].podSpec, c.list(), compact(c.Container), compact(c.resources())))
	}
	return strings.Join(filters, " | ")
}

// pipe writes commands as one line for a POSIX shell.
func (s *section) pipe(commands ...[]string) {
	var words []string
	for _, command := range commands {
		words = append(words, "|")
		for _, word := range command {
			if !shellWord.MatchString(word) {
				word = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
			}
			words = append(words, word)
		}
	}
	s.text.WriteString(strings.Join(words[1:], " ") + "\n")
}

func compact(value any) string {
	text, _ := json.Marshal(value) // Maps of text and numbers always encode.
	return string(text)
}
