package store

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/headroom-dev/headroom/analytics/inventory"
	"github.com/headroom-dev/headroom/internal/fleet"
)

// Inventory loads what has run in a cluster.
func (s *Store) Inventory(ctx context.Context, id fleet.ClusterID) (*inventory.Inventory, error) {
	builder := inventory.NewBuilder()
	group, ctx := errgroup.WithContext(ctx)
	for _, load := range []func(context.Context, fleet.ClusterID, *inventory.Builder) error{s.loadSpans, s.loadOwners, s.loadNodes} {
		group.Go(func() error { return load(ctx, id, builder) })
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return builder.Build(), nil
}

func (s *Store) loadSpans(ctx context.Context, id fleet.ClusterID, builder *inventory.Builder) error {
	const query = `
		SELECT namespace, pod, container, attribute, since, until, text, amount
		FROM spans FINAL WHERE ` + inCluster + ` ORDER BY version`
	var span fleet.Span
	var since, until uint32
	return s.each(ctx, query, argsOf(id), func() error {
		span.Window = windowOf(since, until)
		builder.AddSpan(span)
		return nil
	}, &span.Namespace, &span.Pod, &span.Container, (*string)(&span.Attribute), &since, &until, &span.Text, &span.Amount)
}

func (s *Store) loadOwners(ctx context.Context, id fleet.ClusterID, builder *inventory.Builder) error {
	var o fleet.Owner
	return s.each(ctx, "SELECT namespace, kind, name, owner_kind, owner_name FROM owners FINAL WHERE "+inCluster, argsOf(id), func() error {
		builder.AddOwner(o)
		return nil
	}, &o.Namespace, &o.Child.Kind, &o.Child.Name, &o.Parent.Kind, &o.Parent.Name)
}

func (s *Store) loadNodes(ctx context.Context, id fleet.ClusterID, builder *inventory.Builder) error {
	const query = "SELECT node, since, until, pool, allocatable FROM nodes FINAL WHERE " + inCluster + " ORDER BY version"
	var node fleet.Node
	var since, until uint32
	var allocatable map[string]int64
	return s.each(ctx, query, argsOf(id), func() error {
		node.Window, node.Allocatable = windowOf(since, until), rekey[fleet.Resource](allocatable)
		builder.AddNode(node)
		return nil
	}, &node.Name, &since, &until, &node.Pool, &allocatable)
}
