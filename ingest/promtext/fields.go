package promtext

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/model/textparse"
)

// seriesEnd returns the length of the name and labels that start a line.
func seriesEnd(text []byte) int {
	name := bytes.IndexAny(text, "{ \t")
	if name < 0 {
		return len(text)
	}
	if !bytes.HasPrefix(bytes.TrimLeft(text[name:], " \t"), []byte{'{'}) || isHistogram(text[name:]) {
		return name
	}
	for at, quoted := name, false; at < len(text); at++ {
		switch b := text[at]; {
		case b == '\\' && quoted:
			at++
		case b == '"':
			quoted = !quoted
		case b == '}' && !quoted:
			return at + 1
		}
	}
	return len(text)
}

// isHistogram tells a native histogram from labels, after a bare name.
func isHistogram(text []byte) bool { return bytes.HasPrefix(text, []byte(" {count:")) }

// standIn is a metric name for a dump's series, which has its own among its labels. The parser demands
// one in front. No metric has this name, as those that start with two underscores are reserved.
const standIn = "__dump__"

func parseLabels(spelling []byte) (labels.Labels, error) {
	prefix := ""
	if spelling[0] == '{' && !quotedName.Match(spelling) {
		prefix = standIn
	}
	parser := textparse.NewPromParser(slices.Concat([]byte(prefix), spelling, []byte(" 0\n")), labels.NewSymbolTable(), false)
	var set labels.Labels
	if entry, err := parser.Next(); err != nil {
		// The rest of the message quotes the line as it was changed for the parser.
		cause, _, _ := strings.Cut(err.Error(), " while parsing")
		cause, _, _ = strings.Cut(cause, ", got ")
		return set, errors.New(cause)
	} else if entry != textparse.EntrySeries {
		return set, errors.New("expected a metric name")
	}
	parser.Labels(&set)
	if prefix != "" {
		builder := labels.NewScratchBuilder(set.Len())
		set.Range(func(l labels.Label) {
			if l.Value != standIn {
				builder.Add(l.Name, l.Value)
			}
		})
		set = builder.Labels()
	}
	if name, repeated := set.HasDuplicateLabelNames(); repeated {
		return set, fmt.Errorf("the label %q is repeated", name)
	}
	return set, nil
}

// cutField returns the first run of bytes between blanks, and what follows it.
func cutField(text []byte) (field, rest []byte) {
	start := 0
	for start < len(text) && isBlank(text[start]) {
		start++
	}
	end := start
	for end < len(text) && !isBlank(text[end]) {
		end++
	}
	return text[start:end], text[end:]
}

func isBlank(b byte) bool { return b == ' ' || b == '\t' }

// exactDigits is how many decimal digits a float64 always holds.
const exactDigits = 15

// parseNumber gives infinity for a number that is too large, which the writer drops as impossible.
func parseNumber(text []byte) (float64, bool) {
	whole, size := int64(0), 0
	for ; size < len(text) && text[size]-'0' <= 9; size++ {
		whole = whole*10 + int64(text[size]-'0')
	}
	if size == len(text) && size > 0 && size <= exactDigits {
		return float64(whole), true
	}
	value, err := strconv.ParseFloat(string(text), 64)
	// Go's own spellings, hexadecimal and with underscores, are not Prometheus's.
	return value, !errors.Is(err, strconv.ErrSyntax) && bytes.IndexByte(text, '_') < 0 && (len(text) < 2 || text[1]|0x20 != 'x')
}

// isCutShort reports whether a timestamp has too few digits for seconds or milliseconds since 2001.
func isCutShort(stamp []byte) bool {
	return !bytes.ContainsAny(stamp, ".eE") && len(stamp) < 13 && len(stamp) != 10
}
