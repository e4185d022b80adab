package store

import (
	"context"
	"maps"
	"slices"

	"github.com/cespare/xxhash/v2"
	"golang.org/x/sync/errgroup"

	"github.com/headroom-dev/headroom/internal/fleet"
)

// Write stores a batch, and then marks the days that it touched. Once it returns, the batch is on disk.
func (s *Store) Write(ctx context.Context, id fleet.ClusterID, batch *fleet.Batch) error {
	touched := touchedDays{undated: {}}
	group, inner := errgroup.WithContext(ctx)
	group.Go(func() error { return s.writeTracks(inner, id, batch.Tracks, touched) })
	group.Go(func() error { return s.writeSpans(inner, id, batch.Spans) })
	group.Go(func() error { return s.writeOwners(inner, id, batch.Owners) })
	group.Go(func() error { return s.writeNodes(inner, id, batch.Nodes) })
	if err := group.Wait(); err != nil {
		return err
	}
	return s.mark(ctx, id, touched)
}

// undated is the day that is marked for facts that belong to no day.
const undated fleet.Time = 0

// touchedDays holds, for each day, the time for which a write had usage.
type touchedDays map[fleet.Time]fleet.Window

func (s *Store) mark(ctx context.Context, id fleet.ClusterID, touched touchedDays) error {
	in := s.inserter(ctx, id, "changes", "day", "marks", "first_usage", "last_usage")
	return insertAll(in, slices.Collect(maps.Keys(touched)), func(_ int, day *fleet.Time) []any {
		usage := touched[*day]
		if usage.Empty() {
			usage = fleet.Window{From: fleet.Forever}
		}
		return []any{uint32(*day), uint64(1), uint32(usage.From), uint32(usage.To)}
	})
}

func (s *Store) writeTracks(ctx context.Context, id fleet.ClusterID, tracks []fleet.Track, touched touchedDays) error {
	in := s.inserter(ctx, id, "readings", "day", "signal", "namespace", "pod", "container", "grain", "piece", "version",
		"start_packed", "seconds_packed", "mean_packed", "peak_packed")
	in.blockRows = wideRowsPerBlock
	version := s.versions(len(tracks))
	for i := range tracks {
		for day, t := range tracks[i].ByDay() {
			observed := touched[day]
			if t.Signal == fleet.CPUUsage || t.Signal == fleet.MemoryUsage {
				observed = observed.Union(t.Extent())
			}
			touched[day] = observed
			start, seconds, mean, peak := pack(t.Start), pack(t.Seconds), pack(t.Mean), packPeak(t.Peak, t.Mean)
			piece := xxhash.Sum64String(start) + 3*xxhash.Sum64String(seconds)
			err := in.add(uint32(day), string(t.Signal), t.Namespace, t.Pod, t.Container, t.Grain, piece, version+uint64(i),
				start, seconds, mean, peak)
			if err != nil {
				return in.finish(err)
			}
		}
	}
	return in.finish(nil)
}

func (s *Store) writeSpans(ctx context.Context, id fleet.ClusterID, spans []fleet.Span) error {
	in := s.inserter(ctx, id, "spans", "namespace", "pod", "container", "attribute", "since", "until", "text", "amount", "version")
	version := s.versions(len(spans))
	return insertAll(in, spans, func(i int, span *fleet.Span) []any {
		return []any{span.Namespace, span.Pod, span.Container, string(span.Attribute), uint32(span.From), uint32(span.To),
			span.Text, span.Amount, version + uint64(i)}
	})
}

func (s *Store) writeOwners(ctx context.Context, id fleet.ClusterID, owners []fleet.Owner) error {
	in := s.inserter(ctx, id, "owners", "namespace", "kind", "name", "owner_kind", "owner_name", "version")
	version := s.versions(len(owners))
	return insertAll(in, owners, func(i int, o *fleet.Owner) []any {
		return []any{o.Namespace, o.Child.Kind, o.Child.Name, o.Parent.Kind, o.Parent.Name, version + uint64(i)}
	})
}

func (s *Store) writeNodes(ctx context.Context, id fleet.ClusterID, nodes []fleet.Node) error {
	in := s.inserter(ctx, id, "nodes", "node", "since", "until", "pool", "allocatable", "version")
	version := s.versions(len(nodes))
	return insertAll(in, nodes, func(i int, node *fleet.Node) []any {
		return []any{node.Name, uint32(node.From), uint32(node.To), node.Pool, rekey[string](node.Allocatable), version + uint64(i)}
	})
}

// rekey converts between maps whose keys are kinds of string.
func rekey[To, From ~string](amounts map[From]int64) map[To]int64 {
	converted := make(map[To]int64, len(amounts))
	for name, amount := range amounts {
		converted[To(name)] = amount
	}
	return converted
}
