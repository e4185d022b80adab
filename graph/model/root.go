package model

import (
	"context"
	"slices"
	"time"

	"github.com/headroom-dev/headroom/internal/fleet"
	"github.com/headroom-dev/headroom/internal/planner"
)

// Root resolves the fields of Query and Mutation.
type Root struct {
	Planner *planner.Planner
}

func clusterID(ctx context.Context, name string) fleet.ClusterID {
	return fleet.ClusterID{Tenant: fleet.TenantOf(ctx), Name: name}
}

// Clusters resolves Query.clusters.
func (r Root) Clusters(ctx context.Context, synthetic *bool, first int, after *string) (*ClusterConnection, error) {
	clusters, err := r.Planner.Clusters(ctx, fleet.TenantOf(ctx))
	if err != nil {
		return nil, err
	}
	clusters = slices.DeleteFunc(clusters, func(c *planner.Cluster) bool { return synthetic != nil && c.Synthetic != *synthetic })
	return paginate(clusters, first, after, func(c *planner.Cluster) string { return c.Name }, newCluster)
}

// Cluster resolves Query.cluster.
func (r Root) Cluster(ctx context.Context, name string) (*Cluster, error) {
	cluster, err := r.Planner.Cluster(ctx, clusterID(ctx, name))
	if err != nil {
		return nil, err
	}
	return newCluster(cluster), nil
}

// Gap resolves Query.gap.
func (r Root) Gap(ctx context.Context, name *string, scope *fleet.Scope, window time.Duration) (*Gap, error) {
	if name == nil {
		if orZero(scope) != (fleet.Scope{}) {
			return nil, fleet.Errorf(fleet.Invalid, "a pool, namespace or workload needs its cluster")
		}
		clusters, err := r.Planner.Fleet(ctx, fleet.TenantOf(ctx))
		if err != nil {
			return nil, err
		}
		return fleetGap(ctx, clusters, window)
	}
	cluster, err := r.Cluster(ctx, *name)
	if err != nil {
		return nil, err
	}
	within, err := cluster.narrow(ctx, orZero(scope))
	if err != nil {
		return nil, err
	}
	return within.Gap(ctx, window)
}

// DeleteCluster resolves Mutation.deleteCluster.
func (r Root) DeleteCluster(ctx context.Context, name string) (string, error) {
	return name, r.Planner.DeleteCluster(ctx, clusterID(ctx, name))
}
