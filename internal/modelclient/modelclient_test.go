package modelclient_test

import (
	"context"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headroom-dev/headroom/analytics/forecast"
	"github.com/headroom-dev/headroom/internal/modelclient"
)

var history = forecast.Series{First: 20_000, Peaks: []float64{math.NaN(), 100, math.NaN(), 400}}

func serve(t *testing.T, timeout time.Duration, handler http.HandlerFunc) *modelclient.Client {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	model, err := modelclient.New(server.URL+"/v1/models/lstm", timeout)
	require.NoError(t, err)
	return model
}

func replying(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func silent(_ http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	<-r.Context().Done()
}

func TestHistoryIsFilledAndScaledAndTheReplyScaledBack(t *testing.T) {
	for _, reply := range []string{`{"predictions": [[1.5, 0]]}`, `{"predictions": [[[1.5], [0]]]}`} {
		peaks, err := serve(t, time.Minute, func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			assert.Equal(t, "POST /v1/models/lstm:predict", r.Method+" "+r.RequestURI)
			assert.JSONEq(t, `{"instances": [{"history": [0.5, 0.5, 2], "first_day": 20001, "days": 2}]}`, string(body))
			replying(http.StatusOK, reply)(w, r)
		}).Predict(t.Context(), history, 2)
		require.NoError(t, err)
		assert.Equal(t, []float64{300, 0}, peaks)
		assert.True(t, math.IsNaN(history.Peaks[2]))
	}
}

func TestBadRepliesAreErrors(t *testing.T) {
	for want, handler := range map[string]http.HandlerFunc{
		"has 3 values, but 2 days":           replying(200, `{"predictions": [[1, 2, 3]]}`),
		"holds NaN":                          replying(200, `{"predictions": [[1, NaN]]}`),
		"or Infinity":                        replying(200, `{"predictions": [[-Infinity, 1]]}`),
		"negative for day 2":                 replying(200, `{"predictions": [[1, -0.1]]}`),
		"no usable number for day 1":         replying(200, `{"predictions": [[null, 1]]}`),
		"no usable number for day 2":         replying(200, `{"predictions": [[1, 1e308]]}`),
		"is not like":                        replying(200, `<html>`),
		"larger than the limit of 1Mi":       replying(200, strings.Repeat(" ", 1<<20+1)),
		`answered 404: "Servable not found"`: replying(404, `{"error": "Servable not found"}`),
		"answered 307 Temporary Redirect":    replying(307, ""),
		"cannot reach the model":             func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	} {
		_, err := serve(t, time.Minute, handler).Predict(t.Context(), history, 2)
		assert.ErrorContains(t, err, want)
	}
}

func TestATimeOutIsToldFromACancelledCall(t *testing.T) {
	_, err := serve(t, 20*time.Millisecond, silent).Predict(t.Context(), history, 2)
	require.ErrorContains(t, err, "did not answer within 20ms")
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	_, err = serve(t, time.Minute, silent).Predict(ctx, history, 2)
	require.ErrorIs(t, err, context.DeadlineExceeded)
}

func TestBadSettingsAreRefusedWithoutThePassword(t *testing.T) {
	for _, address := range []string{"", "model:8501/v1/models/a", "grpc://u:hunter2@model/v1/models/a", "http://u:hunter2@model:8501"} {
		_, err := modelclient.New(address, time.Second)
		require.ErrorContains(t, err, "write it like")
		assert.NotContains(t, err.Error(), "hunter2")
	}
	_, err := modelclient.New("http://model/v1/models/a", 0)
	assert.ErrorContains(t, err, "time-out")
}
