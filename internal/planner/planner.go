// Package planner holds the use cases: each loads from the store, computes with analytics or recommend,
// and saves. It knows nothing of HTTP, GraphQL or SQL.
package planner

import (
	"context"
	"sync"
	"time"

	"github.com/headroom-dev/headroom/analytics/gap"
	"github.com/headroom-dev/headroom/analytics/inventory"
	"github.com/headroom-dev/headroom/analytics/rollup"
	"github.com/headroom-dev/headroom/internal/fleet"
)

// Store is everything that the planner needs from storage.
type Store interface {
	clusterStore
	settleStore
	historyStore
}

type clusterStore interface {
	Clusters(context.Context, fleet.Tenant) ([]fleet.Cluster, error)
	CreateCluster(ctx context.Context, id fleet.ClusterID, synthetic bool) error
	DeleteCluster(context.Context, fleet.ClusterID) error
	// Write returns once the batch is durable.
	Write(context.Context, fleet.ClusterID, *fleet.Batch) error
}

type settleStore interface {
	Days(context.Context, fleet.ClusterID) ([]fleet.DayState, error)
	Inventory(context.Context, fleet.ClusterID) (*inventory.Inventory, error)
	RebuildSlots(ctx context.Context, id fleet.ClusterID, days []fleet.Time, merge func(fleet.Time, []fleet.Track) fleet.SlotDay) error
	EachSlotDay(ctx context.Context, id fleet.ClusterID, signal fleet.Signal, days []fleet.Time, visit func(*fleet.SlotDay) error) error
	RebuildRollups(ctx context.Context, id fleet.ClusterID, resource fleet.Resource, days []fleet.Time, build func(emit func(*rollup.Sums) error) error) error
	MarkSettled(context.Context, fleet.ClusterID, []fleet.DayState) error
}

type historyStore interface {
	EachTotals(context.Context, fleet.ClusterID, fleet.Level, fleet.Window, func(*gap.ScopeTotals)) error
	EachSums(context.Context, fleet.ClusterID, []fleet.Scope, fleet.Window, func(*rollup.Sums) error) error
	EachSlotDayOf(ctx context.Context, id fleet.ClusterID, pods []fleet.Instance, signals []fleet.Signal, window fleet.Window, visit func(*fleet.SlotDay) error) error
}

// Planner answers questions about fleets. It is safe for concurrent use.
type Planner struct {
	store Store
	now   func() time.Time

	results *results
	locks   sync.Map // of lockKey to gate
}

// New makes a Planner. The clock is used only to tell which samples come from the future.
func New(store Store, now func() time.Time) *Planner {
	return &Planner{store: store, now: now, results: newResults()}
}

type lockKey struct {
	id      fleet.ClusterID
	purpose string
}

// lock lets one caller at a time do one kind of work on a cluster.
func (p *Planner) lock(ctx context.Context, id fleet.ClusterID, purpose string) (unlock func(), err error) {
	held, _ := p.locks.LoadOrStore(lockKey{id, purpose}, newGate())
	return held.(gate).enter(ctx)
}

// gate is a mutex that a cancelled caller stops waiting for.
type gate chan struct{}

func newGate() gate { return make(gate, 1) }

func (g gate) enter(ctx context.Context) (leave func(), err error) {
	select {
	case g <- struct{}{}:
		return func() { <-g }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
