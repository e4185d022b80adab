package promtext

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/model/textparse"
	"github.com/stretchr/testify/require"

	"github.com/headroom-dev/headroom/ingest"
	"github.com/headroom-dev/headroom/ingest/ingesttest"
	"github.com/headroom-dev/headroom/ingest/metrics"
)

const (
	set = `namespace="shop",pod="web",container="app"`
	rss = "container_memory_rss{" + set + "}"
)

func read(t *testing.T, text string) (samples []string, err error) {
	sink := &ingesttest.Sink{}
	w := metrics.NewWriter(sink, ingest.Options{}, ingest.NewTally().File("f", Format), nil)
	if err = Read(t.Context(), "f", strings.NewReader(text), w); err == nil {
		err = w.Close(t.Context())
	}
	for i, s := range sink.Samples.Series {
		samples = append(samples, fmt.Sprint(s.Pod, " ", sink.Samples.Millis[i], " ", sink.Samples.Values[i]))
	}
	return samples, err
}

func TestSpellingsOfOneSample(t *testing.T) {
	for _, text := range []string{
		rss + " 1500 1704067200250",
		rss + " 1.5e+03 1704067200.250\n# EOF",
		rss + " 1500 1.70406720025e9\r\n",
		rss + ` 1500 1704067200.25 # {trace="a}"} 1 1704067200`,
		"  container_memory_rss { " + set + ", }\t1500  1704067200250 ",
		`container_memory_rss{note="} \" 1 # {",` + set + "} 1500 1704067200250",
		`{"container_memory_rss",` + set + "} 1500 1704067200250",
		`{__name__="container_memory_rss", ` + set + "} 1500 1704067200250",
		`{__name__="latency"} {count:2, sum:3, (0.5,1]:2} 1704067200000` + "\n" + rss + " 1500 1704067200250",
		"up 1 # {a=\"b\"} 1\n# EOF\ufeff" + rss + " 1500 1704067200250",
	} {
		got, err := read(t, text)
		require.NoError(t, err, text)
		require.Equal(t, []string{"web 1704067200250 1500"}, got, text)
	}
}

func TestBadLinesAreNamed(t *testing.T) {
	// More than one buffer of good lines comes first.
	good := strings.Repeat("# HELP x y\n\n"+rss+" 1 1704067200000\n", 15_000)
	for line, want := range map[string]string{
		rss + " 1,5 1704067200000":   `has the value "1,5", which is not a number`,
		rss:                          "not a number",
		rss + " 0x1p2":               "not a number",
		rss + " 1 noon":              `the timestamp "noon"`,
		rss + " 1 1704067200000 2":   `"2" follows the timestamp`,
		rss + " 1 17040672":          "the file ends inside the timestamp",
		rss[:30]:                     "is not a series",
		`up{a=b} 1`:                  "expected label value",
		`up{a="1",a="2"} 1`:          `the label "a" is repeated`,
		`{__name__="up", a="b"} 170`: "has no timestamp",
	} {
		_, err := read(t, good+line)
		require.ErrorContains(t, err, "f, line 45001: ", line)
		require.ErrorContains(t, err, want)
	}
}

// A line that Prometheus takes is cut at the same places, into the same labels and value.
func FuzzAgreesWithPrometheus(f *testing.F) {
	for _, line := range []string{rss + " 1e3 1704067200000", `a {b="}\""} NaN`, `{"a.b",c="d"} -1`, "up 1"} {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		line = strings.TrimSpace(line)
		parser := textparse.NewPromParser([]byte(line+"\n"), labels.NewSymbolTable(), false)
		if entry, err := parser.Next(); err != nil || entry != textparse.EntrySeries || strings.ContainsAny(line, "\n\x00") {
			return
		}
		var want labels.Labels
		parser.Labels(&want)
		spelling, _, wantValue := parser.Series()
		if _, repeated := want.HasDuplicateLabelNames(); repeated || len(line) > len(spelling) && !isBlank(line[len(spelling)]) {
			return
		}
		end := seriesEnd([]byte(line))
		got, err := parseLabels([]byte(line[:end]))
		require.NoError(t, err)
		require.Equal(t, want.Map(), got.Map())
		field, _ := cutField([]byte(line[end:]))
		value, ok := parseNumber(field)
		require.True(t, ok)
		require.True(t, value == wantValue || math.IsNaN(value) && math.IsNaN(wantValue))
	})
}
