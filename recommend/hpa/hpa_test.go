package hpa_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/headroom-dev/headroom/recommend/hpa"
)

func TestReplay(t *testing.T) {
	s := hpa.Scaler{Request: 1000, Target: 50, Min: 1, Max: 6, Window: 600}
	assert.InDelta(t, 2, s.Replay([]float64{1000, 1090, 910, 1000}).MeanReplicas, 1e-9, "within the tolerance nothing changes")
	// Replicas by slot: 2, 2, 6 (capped from 8), 6 and 6 (the window), 2.
	assert.InDeltaMapValues(t, map[string]float64{"mean": 4, "at max": 1.0 / 6, "above": 1.0 / 6}, func() map[string]float64 {
		o := s.Replay([]float64{1000, 4000, 1000, 1000, 1000, 1000})
		return map[string]float64{"mean": o.MeanReplicas, "at max": o.TimeAtMax, "above": o.TimeAboveRequest}
	}(), 1e-9)
}
