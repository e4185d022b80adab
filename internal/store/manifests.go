package store

import (
	"context"

	"github.com/cespare/xxhash/v2"

	"github.com/headroom-dev/headroom/internal/fleet"
)

func (s *Store) writeManifests(ctx context.Context, id fleet.ClusterID, manifests []fleet.Manifest) error {
	in := s.inserter(ctx, id, "manifests", "kind", "namespace", "name", "digest", "json", "first_listed", "last_listed")
	return insertAll(in, manifests, func(_ int, m *fleet.Manifest) []any {
		return []any{m.Kind, m.Namespace, m.Name, xxhash.Sum64String(m.JSON), m.JSON, uint32(m.At), uint32(m.At)}
	})
}

// Listings returns when each kind of object was last listed.
func (s *Store) Listings(ctx context.Context, id fleet.ClusterID) (map[string]fleet.Time, error) {
	listings := map[string]fleet.Time{}
	var kind string
	var at uint32
	return listings, s.each(ctx, "SELECT kind, max(toUInt32(last_listed)) FROM manifests WHERE "+inCluster+" GROUP BY kind", argsOf(id), func() error {
		listings[kind] = fleet.Time(at)
		return nil
	}, &kind, &at)
}
