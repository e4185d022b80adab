package web

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headroom-dev/headroom/internal/testtools"
)

// render returns the page's DOM once it has settled, and the browser's log.
func render(t *testing.T, url string) (dom, log string) {
	t.Helper()
	chromium := testtools.Program(t, "chromium")
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
		"--disable-background-networking", "--disable-component-update",
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
		"--user-data-dir=" + t.TempDir(), "--enable-logging=stderr", "--virtual-time-budget=10000", "--dump-dom",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // Chromium does not start as root otherwise.
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, chromium, append(args, url)...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	require.NoError(t, err, stderr.String())
	return string(out), stderr.String()
}

func TestGraphiQLRendersFromThisServerAlone(t *testing.T) {
	if !isFile(dist, graphiqlPage) {
		testtools.Missing(t, "the pages are not built: run make test")
	}
	var introspected atomic.Bool
	mux := http.NewServeMux()
	mux.Handle("/", Handler())
	mux.HandleFunc("POST /graphql", func(w http.ResponseWriter, r *http.Request) {
		query, _ := io.ReadAll(r.Body)
		introspected.Store(strings.Contains(string(query), "__schema"))
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"errors": [{"message": "this test has no schema"}]}`)
	})
	server := httptest.NewServer(mux)
	defer server.Close()

	dom, log := render(t, server.URL+"/graphiql")
	assert.Contains(t, dom, "graphiql-container")
	assert.True(t, introspected.Load(), "the page asks /graphql for the schema")
	assert.NotContains(t, log, "Content Security Policy", "the page tried to reach beyond the server")
	assert.NotContains(t, log, "Uncaught")
}
