package planner

import (
	"context"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/headroom-dev/headroom/analytics/inventory"
	"github.com/headroom-dev/headroom/internal/fleet"
	"github.com/headroom-dev/headroom/recommend"
)

// History is read for whole workloads, about this many container-days at a time: some 40 MB.
const containerDaysPerRead = 4000

// Recommendations returns the advice for the containers in a scope, ordered by name.
func (c *Cluster) Recommendations(ctx context.Context, scope fleet.Scope) ([]*recommend.Recommendation, error) {
	all, err := remember(ctx, c, "recommendations", func() ([]*recommend.Recommendation, error) { return c.recommend(ctx) })
	return fleet.Within(scope, all, func(r *recommend.Recommendation) fleet.Scope { return r.Scope }), err
}

func (c *Cluster) recommend(ctx context.Context) ([]*recommend.Recommendation, error) {
	inv, err := c.Inventory(ctx)
	if err != nil {
		return nil, err
	}
	window := c.Last(recommend.Lookback)
	reads := batches(inv.Workloads, window)
	advice := make([][]*recommend.Recommendation, len(reads))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(min(runtime.GOMAXPROCS(0), 4))
	for i, workloads := range reads {
		group.Go(func() error {
			histories, err := c.histories(ctx, inv, workloads, window)
			advice[i] = mapped(histories, recommend.For)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return slices.Concat(advice...), nil
}

// batches groups the workloads that ran within a window into reads.
func batches(workloads []*inventory.Workload, window fleet.Window) [][]*inventory.Workload {
	var reads [][]*inventory.Workload
	size := containerDaysPerRead
	for _, workload := range workloads {
		if workload.Seen.Intersect(window).Empty() {
			continue
		}
		if size >= containerDaysPerRead {
			reads, size = append(reads, nil), 0
		}
		reads[len(reads)-1] = append(reads[len(reads)-1], workload)
		for _, container := range workload.Containers {
			for _, replica := range container.RanIn(window) {
				size += len(replica.Running.Extent().Intersect(window).Days())
			}
		}
	}
	return reads
}

// histories loads the history of each container of some workloads, ordered by name.
func (c *Cluster) histories(ctx context.Context, inv *inventory.Inventory, workloads []*inventory.Workload, window fleet.Window) ([]recommend.History, error) {
	var histories []recommend.History
	var pods []fleet.Instance
	position := map[*inventory.Replica]int{}
	for _, workload := range workloads {
		for _, container := range workload.Containers {
			replicas := container.RanIn(window)
			for _, replica := range replicas {
				pods, position[replica] = append(pods, replica.Instance), len(histories)
			}
			if len(replicas) > 0 {
				histories = append(histories, recommend.History{Container: container, Window: window})
			}
		}
	}
	err := c.planner.store.EachSlotDayOf(ctx, c.ClusterID, pods, recommend.Signals, window, func(day *fleet.SlotDay) error {
		if i, wanted := position[inv.Replica(day.Instance)]; wanted {
			histories[i].Days = append(histories[i].Days, day)
		}
		return nil
	})
	return histories, err
}
