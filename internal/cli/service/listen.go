package service

import (
	"context"
	"errors"
	"net"
	"net/http"
	"syscall"
	"time"

	"github.com/headroom-dev/headroom/api"
	"github.com/headroom-dev/headroom/internal/fleet"
)

const (
	headerTimeout = 10 * time.Second
	idleTimeout   = 2 * time.Minute
	drainTimeout  = 10 * time.Second
)

// Listen opens the server's port. With no sign-in, that may only be on loopback.
func Listen(ctx context.Context, address string) (net.Listener, error) {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		return nil, fleet.Errorf(fleet.Invalid, "--listen is %q: write it like 127.0.0.1:8080", address)
	}
	if !api.IsLoopback(host) {
		return nil, fleet.Errorf(fleet.Invalid, "--listen is %q: the server has no sign-in, so it listens only on loopback, like 127.0.0.1:8080", address)
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fleet.Errorf(fleet.Conflict, "%s is in use: stop what is listening there, or choose another port with --listen or HEADROOM_LISTEN", address)
	}
	return listener, err
}

// Serve answers requests until ctx ends or the engine dies, and then lets those under way finish.
func (s *Service) Serve(ctx context.Context, listener net.Listener) error {
	server := &http.Server{Handler: s, ReadHeaderTimeout: headerTimeout, IdleTimeout: idleTimeout}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-s.engineDied: // Close says why.
	case <-ctx.Done():
	}
	drain, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancel()
	if server.Shutdown(drain) != nil {
		return server.Close()
	}
	return nil
}
