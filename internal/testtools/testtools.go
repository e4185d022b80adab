// Package testtools finds and starts the real programs that tests run against.
package testtools

import (
	"os"
	"os/exec"
	"testing"
)

// Missing skips the test, or fails it if HEADROOM_TEST_REQUIRE_TOOLS is set, as it is in CI.
func Missing(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("HEADROOM_TEST_REQUIRE_TOOLS") != "" {
		t.Fatal(reason)
	}
	t.Skip(reason)
}

// Program returns the path of a program on PATH, or calls Missing.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, name+" is not on PATH")
	}
	return path
}
