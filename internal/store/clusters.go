package store

import (
	"context"

	"github.com/headroom-dev/headroom/internal/fleet"
)

// Clusters lists a tenant's clusters by name.
func (s *Store) Clusters(ctx context.Context, tenant fleet.Tenant) ([]fleet.Cluster, error) {
	const query = `
		SELECT cluster, created, synthetic, marks, first_usage, last_usage
		FROM (SELECT cluster, created, synthetic FROM clusters FINAL WHERE tenant = ?) AS known
		LEFT JOIN (
			SELECT toString(cluster) AS cluster, sum(marks) AS marks, min(first_usage) AS first_usage, max(last_usage) AS last_usage
			FROM changes WHERE tenant = ? GROUP BY cluster
		) AS changed USING cluster
		ORDER BY cluster`
	var clusters []fleet.Cluster
	var first, last uint32
	c := fleet.Cluster{ClusterID: fleet.ClusterID{Tenant: tenant}}
	err := s.each(ctx, query, []any{string(tenant), string(tenant)}, func() error {
		c.Observed = windowOf(min(first, last), last)
		clusters = append(clusters, c)
		return nil
	}, &c.Name, &c.Version.Created, &c.Synthetic, &c.Version.Changes, &first, &last)
	return clusters, err
}

// CreateCluster records a new cluster.
func (s *Store) CreateCluster(ctx context.Context, id fleet.ClusterID, synthetic bool) error {
	in, version := s.inserter(ctx, id, "clusters", "created", "synthetic", "version"), s.versions(1)
	return in.finish(in.add(version, synthetic, version))
}

// DeleteCluster removes a cluster and all of its data. If it is cut short, the cluster is still listed.
func (s *Store) DeleteCluster(ctx context.Context, id fleet.ClusterID) error {
	type partition struct{ table, id string }
	var partitions []partition
	for _, table := range []string{"settled", "rollups", "slots", "readings", "spans", "owners", "nodes", "changes"} {
		p := partition{table: table}
		err := s.each(ctx, "SELECT DISTINCT _partition_id FROM "+table+" WHERE "+inCluster, argsOf(id), func() error {
			partitions = append(partitions, p)
			return nil
		}, &p.id)
		if err != nil {
			return err
		}
	}
	for _, p := range partitions {
		if err := s.exec(ctx, "ALTER TABLE "+p.table+" DROP PARTITION ID ? SETTINGS max_partition_size_to_drop = 0", p.id); err != nil {
			return err
		}
	}
	in := s.inserter(ctx, id, "clusters", "version", "deleted")
	return in.finish(in.add(s.versions(1), uint8(1)))
}
