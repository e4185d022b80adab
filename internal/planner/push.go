package planner

import (
	"context"
	"sync"

	"github.com/headroom-dev/headroom/ingest"
	"github.com/headroom-dev/headroom/ingest/metrics"
	"github.com/headroom-dev/headroom/internal/fleet"
)

// A write waits for the disk, so a second one gathers and sends its samples meanwhile.
const writesInFlight = 2

// Push stores the samples that read hands to a writer. It returns once they are on disk, and says what was dropped.
func (p *Planner) Push(ctx context.Context, to Destination, clusterLabel string, read func(*metrics.Writer) error) (fleet.ImportSummary, error) {
	if to.Name == "" && clusterLabel == "" {
		_, err := p.admit(ctx, to)
		return fleet.ImportSummary{}, err
	}
	names, _ := p.names.Get(clusterLabel)
	if names == nil {
		names = metrics.NewNames()
		p.names.Add(clusterLabel, names)
	}
	tally := ingest.NewTally()
	writer := metrics.NewWriter(pushSink{p, to}, ingest.Options{Now: p.now(), ClusterLabel: clusterLabel}, tally.File("the request", "push"), names)
	err := read(writer)
	if err == nil {
		err = writer.Close(ctx)
	}
	return tally.Summary(), err
}

type pushSink struct {
	planner *Planner
	to      Destination
}

func (s pushSink) Write(ctx context.Context, batch *fleet.Batch) error {
	for to, part := range s.to.split(batch) {
		queue, err := s.planner.queueFor(ctx, to)
		if err != nil {
			return err
		}
		if err := queue.write(ctx, part); err != nil {
			return err
		}
	}
	return nil
}

func (p *Planner) queueFor(ctx context.Context, to Destination) (*queue, error) {
	found, known := p.queues.Load(to.ClusterID)
	if !known {
		if err := p.open(ctx, to); err != nil {
			return nil, err
		}
		found, _ = p.queues.LoadOrStore(to.ClusterID, &queue{turn: make(gate, writesInFlight), store: p.store, id: to.ClusterID})
	}
	return found.(*queue), nil
}

// queue joins the requests that arrive during one write into the next, since ClickHouse takes a
// large insert in little more time than a small one.
type queue struct {
	store clusterStore
	id    fleet.ClusterID
	turn  gate

	mu   sync.Mutex
	next *jointWrite
}

type jointWrite struct {
	batches []*fleet.Batch
	done    chan struct{}
	err     error
}

func (q *queue) write(ctx context.Context, batch *fleet.Batch) error {
	q.mu.Lock()
	if q.next == nil {
		q.next = &jointWrite{done: make(chan struct{})}
		go q.run(context.WithoutCancel(ctx), q.next)
	}
	joint := q.next
	joint.batches = append(joint.batches, batch)
	q.mu.Unlock()
	select {
	case <-joint.done:
		return joint.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (q *queue) run(ctx context.Context, joint *jointWrite) {
	defer close(joint.done)
	leave, _ := q.turn.enter(ctx) // The context is never cancelled.
	defer leave()
	q.mu.Lock()
	q.next = nil
	q.mu.Unlock()
	joint.err = q.store.Write(ctx, q.id, fleet.Join(joint.batches))
}
