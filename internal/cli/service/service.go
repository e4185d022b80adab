// Package service wires Headroom's parts together on a data folder, which one process owns at a time.
package service

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"path/filepath"
	"slices"

	"github.com/headroom-dev/headroom/api"
	"github.com/headroom-dev/headroom/internal/engine"
	"github.com/headroom-dev/headroom/internal/planner"
	"github.com/headroom-dev/headroom/internal/store"
)

// Config says where the service keeps its data, and where it reports.
type Config struct {
	Folder *Folder
	// ClickHouseURL selects an external server in place of the embedded engine.
	ClickHouseURL string
	Planner       planner.Config
	Progress      io.Writer
	Log           *slog.Logger
}

// Service is a running Headroom, less the listener.
type Service struct {
	http.Handler
	closers []io.Closer
	// engineDied is nil with an external ClickHouse.
	engineDied <-chan struct{}
}

// Start starts the service on a folder that the caller has locked.
func Start(ctx context.Context, config Config) (*Service, error) {
	s, url := &Service{}, config.ClickHouseURL
	if url == "" {
		embedded, err := engine.Start(ctx, engine.Config{Dir: filepath.Join(config.Folder.path, "clickhouse"), Progress: config.Progress})
		if err != nil {
			return nil, err
		}
		url, s.closers, s.engineDied = embedded.DSN(), append(s.closers, embedded), embedded.Done()
	}
	db, err := store.Open(ctx, url)
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	s.closers = append(s.closers, db)
	s.Handler = api.Handler(api.Config{Planner: planner.New(db, config.Planner), Ping: db.Ping, Log: config.Log})
	return s, nil
}

// Close stops the parts, the last started first.
func (s *Service) Close() (err error) {
	for _, part := range slices.Backward(s.closers) {
		err = errors.Join(err, part.Close())
	}
	return err
}
