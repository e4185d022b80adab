package api_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/klauspost/compress/snappy"
	"github.com/prometheus/prometheus/prompb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headroom-dev/headroom/internal/planner/plannertest"
)

const startMillis = int64(plannertest.Start) * 1000

func TestRemoteWriteStatuses(t *testing.T) {
	s := newServer(t)
	write := func(url, contentType string, samples ...prompb.Sample) int {
		body, err := (&prompb.WriteRequest{Timeseries: []prompb.TimeSeries{{Samples: samples, Labels: []prompb.Label{
			{Name: "__name__", Value: "container_memory_working_set_bytes"}, {Name: "container", Value: "app"}, {Name: "namespace", Value: "shop"}, {Name: "pod", Value: "cart-0"},
		}}}}).Marshal()
		require.NoError(t, err)
		return s.send("POST", url, string(snappy.Encode(nil, body)), "Content-Type", contentType, "Content-Encoding", "snappy").Code
	}
	const url, v1 = "/v1/write?cluster=prod", "application/x-protobuf"
	good, future := prompb.Sample{Timestamp: startMillis, Value: 1 << 30}, prompb.Sample{Timestamp: time.Now().Add(time.Hour).UnixMilli(), Value: 1}
	assert.Equal(t, 204, write(url, v1, good))
	assert.Equal(t, 400, write(url, v1, prompb.Sample{Timestamp: startMillis + 60_000, Value: 2 << 30}, future))
	assert.Equal(t, 415, write(url, v1+";proto=io.prometheus.write.v2.Request", good))
	assert.Equal(t, 400, write("/v1/write", v1, good))
	assert.Equal(t, 400, s.send("POST", url, "not snappy", "Content-Type", v1, "Content-Encoding", "snappy").Code)
	assert.Contains(t, s.query(`{ gap { memory { peakGib } } }`), `"peakGib":2`, "the good sample beside a bad one is kept")
}

func TestOTLPStatuses(t *testing.T) {
	s := newServer(t)
	request := func(points string) string {
		attribute := func(key, value string) string {
			return fmt.Sprintf(`{"key":%q,"value":{"stringValue":%q}}`, key, value)
		}
		return `{"resourceMetrics":[{"resource":{"attributes":[` + attribute("k8s.namespace.name", "shop") + "," + attribute("k8s.pod.name", "cart-0") + "," +
			attribute("k8s.container.name", "app") + `]},"scopeMetrics":[{"metrics":[{"name":"container.memory.working_set","gauge":{"dataPoints":[` + points + `]}}]}]}]}`
	}
	point := func(bytes int) string {
		return fmt.Sprintf(`{"timeUnixNano":"%d000000","asInt":"%d"}`, startMillis, bytes)
	}
	for _, c := range []struct {
		contentType, body string
		status            int
		reply             string
	}{
		{"application/json", request(point(1 << 30)), 200, "{}"},
		{"application/json", request(point(1<<30) + "," + point(-1)), 200, "rejectedDataPoints"},
		{"application/json", request(point(-1)), 400, "impossible value"},
		{"application/json", "{", 400, `"message"`},
		{"text/plain", "", 415, "application/json"},
	} {
		answer := s.send("POST", "/v1/metrics?cluster=prod", c.body, "Content-Type", c.contentType)
		assert.Equal(t, c.status, answer.Code, c.body)
		assert.Contains(t, answer.Body.String(), c.reply)
	}
	assert.Contains(t, s.query(`{ gap { memory { peakGib } } }`), `"peakGib":1`)
}
