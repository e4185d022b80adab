package table

import (
	"maps"
	"math"
	"strings"
)

// Unit says what a column measures, and so which suffixes its numbers may have.
type Unit struct {
	example string
	// A bare number is multiplied by 10 to this power.
	exponent int
	suffixes map[string]scale
}

// scale is a power of ten times a power of two, kept apart so that 250m and 0.25 are exactly equal.
type scale struct{ ten, two int }

// The units that a column can be read in.
var (
	// Millicores reads cores, or a Kubernetes quantity, and gives millicores.
	Millicores = &Unit{"0.25 or 250m", 3, coreSuffixes}
	// Cores reads the same, and gives cores.
	Cores = &Unit{"0.25 or 250m", 0, coreSuffixes}
	// Exact reads a number that must not have been rounded for display, such as a counter.
	Exact = &Unit{"1234.5, with no unit", 0, nil}
	// Bytes reads bytes, a Kubernetes quantity, or a size such as 1.5 GiB.
	Bytes = &Unit{"536870912 or 512Mi", 0, byteSuffixes()}
	// Count reads a number of things, or a Kubernetes quantity of an extended resource.
	Count = &Unit{"2", 0, multiples}
	// Factor reads how many times as much.
	Factor = &Unit{"3 or 3x", 0, map[string]scale{"x": {}, "X": {}, "×": {}}}
	// Ratio reads a share, or a percentage.
	Ratio = &Unit{"0.25 or 25%", 0, map[string]scale{"%": {ten: -2}}}
)

var coreSuffixes = map[string]scale{
	"n": {ten: -9}, "u": {ten: -6}, "m": {ten: -3}, "core": {}, "cores": {}, "vCPU": {}, "vCPUs": {},
}

var multiples = map[string]scale{
	"k": {ten: 3}, "K": {ten: 3}, "M": {ten: 6}, "G": {ten: 9}, "T": {ten: 12}, "P": {ten: 15},
	"Ki": {two: 10}, "Mi": {two: 20}, "Gi": {two: 30}, "Ti": {two: 40}, "Pi": {two: 50},
}

// byteSuffixes leaves out m: 512m of memory is half a byte to Kubernetes, and hardly ever meant so.
func byteSuffixes() map[string]scale {
	suffixes := maps.Clone(multiples)
	for prefix, by := range multiples {
		suffixes[prefix+"B"] = by
	}
	suffixes["B"], suffixes["bytes"] = scale{}, scale{}
	// Grafana's "short" unit.
	suffixes["Mil"], suffixes["Bil"] = scale{ten: 6}, scale{ten: 9}
	return suffixes
}

// wordValue reads the words that exporters write in place of a number.
func wordValue(text []byte) (value float64, ok bool) {
	switch strings.ToLower(string(text)) {
	case "nan", "null", "none", "<none>", "na", "n/a", "#n/a", `\n`, "-", "–", "—", "undefined":
		return math.NaN(), true
	case "inf", "+inf", "infinity", "+infinity":
		return math.Inf(1), true
	}
	return 0, false
}
