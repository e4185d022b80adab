package jsonstream

import (
	"context"
	"encoding/json"
	"math"

	"github.com/prometheus/prometheus/model/labels"

	"github.com/headroom-dev/headroom/ingest/metrics"
	"github.com/headroom-dev/headroom/internal/fleet"
)

// farFuture, in milliseconds, is later than any sample is kept, and fits an int64.
const farFuture = 1e18

// Series holds one series until its object ends, since the members may come in any order.
type Series struct {
	// Metric is the object of labels, as it is written.
	Metric []byte
	Millis []float64
	Values []float64
}

// Reset empties the series and keeps its memory.
func (s *Series) Reset() { s.Metric, s.Millis, s.Values = s.Metric[:0], s.Millis[:0], s.Values[:0] }

// Write hands over a series that starts on the given line, unless the reading has failed.
func (s *Stream) Write(ctx context.Context, w *metrics.Writer, read *Series, line int) {
	switch {
	case len(read.Millis) != len(read.Values):
		s.FailAt(line, fleet.Invalid, "the series has %d values but %d timestamps", len(read.Values), len(read.Millis))
	case len(read.Values) > 0 && len(read.Metric) == 0:
		s.FailAt(line, fleet.Invalid, `the series has no "metric" to give its labels`)
	}
	if s.err != nil || len(read.Values) == 0 {
		return
	}
	series, known := w.Known(read.Metric)
	if !known {
		var set map[string]string
		if json.Unmarshal(read.Metric, &set) != nil {
			s.FailAt(line, fleet.Invalid, `"metric" is %.80q, which is not an object of strings`, read.Metric)
			return
		}
		series, s.err = w.Define(read.Metric, labels.FromMap(set), line)
	}
	for i := 0; i < len(read.Values) && s.err == nil; i++ {
		if math.IsNaN(read.Millis[i]) {
			s.FailAt(line, fleet.Invalid, "a timestamp is NaN")
			return
		}
		s.err = w.Add(ctx, series, int64(math.Round(min(max(read.Millis[i], -1), farFuture))), read.Values[i], line)
	}
}
