package planner

import (
	"context"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/headroom-dev/headroom/internal/fleet"
)

// A result covers a whole cluster, and a busy installation asks some ten questions of each of its clusters.
const keptResults = 512

// results remembers the latest answer to each question. It is what keeps a query about a thousand
// workloads from asking the store a thousand times.
type results struct {
	mu     sync.Mutex
	latest *simplelru.LRU[resultKey, *result]
}

type resultKey struct {
	id       fleet.ClusterID
	question any
}

type result struct {
	gate
	version fleet.DataVersion
	value   any
}

func newResults() *results {
	latest, _ := simplelru.NewLRU[resultKey, *result](keptResults, nil) // It fails only for a size below 1.
	return &results{latest: latest}
}

func (r *results) slot(key resultKey) *result {
	r.mu.Lock()
	defer r.mu.Unlock()
	found, ok := r.latest.Get(key)
	if !ok {
		found = &result{gate: newGate()}
		r.latest.Add(key, found)
	}
	return found
}

// remember computes an answer once for each version of a cluster's data. Callers must not change it.
// An answer from newer data serves a caller that started before that data came.
func remember[T any](ctx context.Context, c *Cluster, question any, compute func() (T, error)) (answer T, err error) {
	slot := c.planner.results.slot(resultKey{c.ClusterID, question})
	leave, err := slot.enter(ctx)
	if err != nil {
		return answer, err
	}
	defer leave()
	if known, ok := slot.value.(T); ok && slot.version.Created == c.Version.Created && slot.version.Changes >= c.Version.Changes {
		return known, nil
	}
	if answer, err = compute(); err == nil {
		slot.version, slot.value = c.Version, answer
	}
	return answer, err
}
