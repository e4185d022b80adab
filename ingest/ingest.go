// Package ingest holds what every input format shares. Each format is a package below this one that
// turns bytes into checked fleet records, streaming. None of them knows how records are stored.
package ingest

import (
	"context"
	"time"

	"github.com/headroom-dev/headroom/internal/fleet"
)

// Sink takes the records that a reader has made. It owns each batch from then on.
type Sink interface {
	Write(ctx context.Context, batch *fleet.Batch) error
}

// Options are the user's answers to what a file cannot say for itself.
type Options struct {
	// Now is the present. Samples from the future are dropped.
	Now time.Time
	// Step is the time that one row stands for. Zero means the usual spacing within a series.
	Step time.Duration
}
