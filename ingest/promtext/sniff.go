package promtext

import (
	"bytes"
	"regexp"
)

const metricName = `[a-zA-Z_:][\w:]*`

var (
	metadata = regexp.MustCompile(`^# (HELP \S+|TYPE \S+ [a-z]+$|EOF$)`)
	// quotedName starts a series whose name is not plain ASCII: {"a.b", label="value"}.
	quotedName = regexp.MustCompile(`^\{\s*"[^"]*"\s*[,}]`)
	labelled   = regexp.MustCompile(`^(` + metricName + `)?\s*\{\s*(\w+|"[^"]*")\s*=\s*"`)
	bare       = regexp.MustCompile(`^` + metricName + `(\{\})?\s+([-+]?[\d.]+([eE][-+]?\d+)?|NaN|[-+]Inf)(\s+[\d.]+)?$`)
)

// sniffedLines is enough that a table's title, such as "Report 2025", is outvoted by its rows.
const sniffedLines = 20

// Sniff reports whether the start of a file is in one of these formats: it opens with their comments, or
// at least half of its first lines are samples.
func Sniff(head []byte) bool {
	samples, others := 0, 0
	for line := range bytes.Lines(head) {
		switch line = bytes.TrimSpace(line); {
		case others == 0 && metadata.Match(line):
			return true
		case len(line) == 0 || line[0] == '#':
		case labelled.Match(line), quotedName.Match(line), bare.Match(line):
			samples++
		default:
			others++
		}
		if samples+others == sniffedLines {
			break
		}
	}
	return samples > 0 && samples >= others
}
