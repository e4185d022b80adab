// Package demo generates a synthetic retailer's fleet as usage and node CSVs, for the ordinary import path.
// It reads no clock and stores nothing: the same seed and end give the same bytes.
//
// The catalogue lists services, and traits plant waste and risk in them. Each site turns its services
// into pods and schedules them on nodes; usage is then simulated while a file is being written.
package demo

import (
	"hash/fnv"
	"io"
	"math/rand/v2"
	"time"

	"github.com/headroom-dev/headroom/internal/fleet"
)

const (
	// detailLength is the four weeks that a recommendation looks at.
	detailLength = 4 * fleet.Week
	// historyLength shows a forecast every holiday twice.
	historyLength = 2 * year
	year          = 365 * fleet.Day
)

// Cluster is a synthetic cluster, and the files that describe it.
type Cluster struct {
	Name  string
	Files []File
}

// File is a CSV that is generated as it is written.
type File struct {
	Name string
	// Step is the time that one row of usage stands for, and zero in a file of nodes.
	Step time.Duration
	// WriteTo may be called more than once, and from several goroutines at a time.
	WriteTo func(io.Writer) error
}

// Fleet returns the demo's clusters, with usage up to end, rounded down to the hour. Each has its nodes, an
// hourly history from two years back, and five-minute detail from the midnight UTC before the last four weeks.
func Fleet(seed uint64, end time.Time) []Cluster {
	clusters := make([]Cluster, len(sites))
	for i, s := range sites {
		c := newCluster(s, seed, fleet.TimeOf(end).Floor(fleet.Hour))
		detailFrom := (c.To - detailLength).Floor(fleet.Day)
		clusters[i] = Cluster{Name: s.name, Files: []File{
			{Name: "nodes.csv", WriteTo: c.writeNodes},
			c.usageFile("history.csv", grid{fleet.Window{From: c.From, To: detailFrom}, fleet.Hour}),
			c.usageFile("detail.csv", grid{fleet.Window{From: detailFrom, To: c.To}, fleet.Slot}),
		}}
	}
	return clusters
}

// cluster is a site with its workloads and nodes laid out over a window. Nothing changes it once it is built.
type cluster struct {
	site
	fleet.Window
	seed      uint64
	workloads []*workload
	nodes     []*node
}

func newCluster(s site, seed uint64, end fleet.Time) *cluster {
	c := &cluster{site: s, seed: seed, Window: fleet.Window{From: (end - historyLength).Floor(fleet.Day), To: end}}
	for _, ns := range catalogue {
		for _, svc := range ns.services {
			if svc.sites&s.id != 0 {
				c.workloads = append(c.workloads, newWorkload(c, ns.name, svc))
			}
		}
	}
	c.schedule()
	return c
}

// random returns a generator of its own for each list of names, so that adding a service to the catalogue
// leaves the others' draws as they were.
func (c *cluster) random(names ...string) *rand.Rand {
	return rand.New(rand.NewPCG(c.seed, hash(append([]string{c.name}, names...)...)))
}

func hash(names ...string) uint64 {
	h := fnv.New64a()
	for _, name := range names {
		_, _ = io.WriteString(h, name+"/") // A hash never fails to write.
	}
	return h.Sum64()
}
