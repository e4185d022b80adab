package planner

import (
	"cmp"
	"context"
	"io"
	"iter"

	"github.com/headroom-dev/headroom/ingest"
	"github.com/headroom-dev/headroom/ingest/files"
	"github.com/headroom-dev/headroom/internal/fleet"
)

// Destination is the cluster that an import is for. It is created if it is new.
type Destination struct {
	fleet.ClusterID
	// Synthetic marks made-up data, which never shares a cluster with real data.
	Synthetic bool
}

// File is one input of an import.
type File struct {
	Name string
	io.Reader
}

// Import reads files into a cluster. What was read before a failure stays stored, and importing it again changes no total.
func (p *Planner) Import(ctx context.Context, to Destination, options ingest.Options, inputs iter.Seq2[File, error]) (fleet.ImportSummary, error) {
	if _, err := p.admit(ctx, to); err != nil {
		return fleet.ImportSummary{}, err
	}
	options.Now = p.now()
	sink := &writeBehind{planner: p, to: to}
	reading := files.NewImport(sink, options)
	var failure error
	for file, err := range inputs {
		if failure = err; failure == nil {
			failure = reading.Read(ctx, file.Name, file)
		}
		if failure != nil {
			break
		}
	}
	if err := cmp.Or(sink.wait(), failure); err != nil || !sink.opened {
		return reading.Summary(), err
	}
	// Any reader would settle first, but the wait belongs to the import.
	cluster, err := p.Cluster(ctx, to.ClusterID)
	if err == nil {
		_, err = cluster.Inventory(ctx)
	}
	return reading.Summary(), err
}

// admit checks that a destination can take an import, and reports whether it exists.
func (p *Planner) admit(ctx context.Context, to Destination) (exists bool, err error) {
	if err := fleet.CheckClusterName(to.Name); err != nil {
		return false, err
	}
	cluster, err := p.Cluster(ctx, to.ClusterID)
	switch {
	case fleet.CodeOf(err) == fleet.NotFound:
		return false, nil
	case err != nil:
		return false, err
	case cluster.Synthetic && !to.Synthetic:
		return true, fleet.Errorf(fleet.Conflict, "%s is a demo cluster, and real data is never mixed with it: choose another name, or run `headroom demo --remove`", to.Name)
	case !cluster.Synthetic && to.Synthetic:
		return true, fleet.Errorf(fleet.Conflict, "%s holds real data, and synthetic data is never mixed with it", to.Name)
	}
	return true, nil
}

// open creates the destination if it is new.
func (p *Planner) open(ctx context.Context, to Destination) error {
	unlock, err := p.lock(ctx, to.ClusterID, "create")
	if err != nil {
		return err
	}
	defer unlock()
	if exists, err := p.admit(ctx, to); exists || err != nil {
		return err
	}
	return p.store.CreateCluster(ctx, to.ClusterID, to.Synthetic)
}

// writeBehind stores one batch while the next is being read. It creates the cluster with the
// first batch, so that a file which is refused outright leaves nothing behind.
type writeBehind struct {
	planner *Planner
	to      Destination
	opened  bool
	pending chan error
}

func (w *writeBehind) Write(ctx context.Context, batch *fleet.Batch) error {
	if !w.opened {
		if err := w.planner.open(ctx, w.to); err != nil {
			return err
		}
		w.opened = true
	}
	if err := w.wait(); err != nil {
		return err
	}
	done := make(chan error, 1)
	w.pending = done
	go func() { done <- w.planner.store.Write(ctx, w.to.ClusterID, batch) }()
	return nil
}

func (w *writeBehind) wait() error {
	if w.pending == nil {
		return nil
	}
	defer func() { w.pending = nil }()
	return <-w.pending
}
