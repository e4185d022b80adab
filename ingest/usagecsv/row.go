package usagecsv

import (
	"math"

	"github.com/headroom-dev/headroom/ingest"
	"github.com/headroom-dev/headroom/ingest/table"
	"github.com/headroom-dev/headroom/internal/fleet"
)

// Reasons to drop a row, besides those of package ingest.
const (
	noUsage = "no CPU or memory usage"
	noName  = "no namespace, workload or container"
)

const (
	// A cgroup with no limit reports one near 2^63.
	unlimited = 1 << 62
	// No container is killed this often in one step.
	maxOOMKills = 1e6
)

// The signals of a row, in the order of its values.
const (
	cpu = iota
	memory
	throttled
	oomKills
)

var signals = [...]fleet.Signal{cpu: fleet.CPUUsage, memory: fleet.MemoryUsage, throttled: fleet.CPUThrottled, oomKills: fleet.OOMKills}

// settingColumns are the requests and limits of a row, in the order of a setting's amounts.
var settingColumns = [...]struct {
	name      string
	attribute fleet.Attribute
	unit      *table.Unit
	most      float64
}{
	{"cpu_request_cores", fleet.RequestOf(fleet.CPU), table.Millicores, ingest.MaxMillicores},
	{"cpu_limit_cores", fleet.LimitOf(fleet.CPU), table.Millicores, ingest.MaxMillicores},
	{"memory_request_bytes", fleet.RequestOf(fleet.Memory), table.Bytes, ingest.MaxMemoryBytes},
	{"memory_limit_bytes", fleet.LimitOf(fleet.Memory), table.Bytes, ingest.MaxMemoryBytes},
}

type setting [len(settingColumns)]int64

// row holds no pointers, so the garbage collector never scans a chunk. An unknown value is NaN.
type row struct {
	series, at uint32
	state
	values [len(signals)]float64
}

// state numbers a row's setting and node, by their places in the index.
type state struct{ setting, node uint32 }

type columns struct {
	timestamp, namespace, workload, kind, pod, container, node table.Column

	values   [len(signals)]table.Amounts
	settings [len(settingColumns)]table.Amounts
}

func findColumns(t *table.Reader) columns {
	t.Require(Required...)
	c := columns{
		timestamp: t.Column("timestamp"), namespace: t.Column("namespace"), workload: t.Column("workload"),
		kind: t.Column("kind"), pod: t.Column("pod"), container: t.Column("container"), node: t.Column("node"),
		values: [...]table.Amounts{
			cpu:       t.Amounts(t.Column("cpu_usage_cores"), table.Millicores),
			memory:    t.Amounts(t.Column("memory_usage_bytes"), table.Bytes),
			throttled: t.Amounts(t.Column("cpu_throttled_ratio"), table.Ratio),
			oomKills:  t.Amounts(t.Column("oom_kills"), table.Count),
		},
	}
	for i, column := range settingColumns {
		c.settings[i] = t.Amounts(t.Column(column.name), column.unit)
	}
	return c
}

// readRow adds the table's current row to the chunk, or counts it as dropped.
func (f *file) readRow() error {
	t := f.table
	f.tally.Row()
	at := t.Time(f.columns.timestamp)
	r := row{at: uint32(at)}
	for i := range r.values {
		r.values[i] = t.Amount(f.columns.values[i])
	}
	if r.values[oomKills] == 0 {
		r.values[oomKills] = math.NaN()
	}
	set, possible := f.readSetting()
	if t.Err() != nil {
		return t.Err()
	}
	reason := f.opts.Untimely(at)
	switch v := &r.values; {
	case reason != "":
	case !possible || v[cpu] > ingest.MaxMillicores || v[memory] > ingest.MaxMemoryBytes || v[throttled] > 1 || v[oomKills] > maxOOMKills:
		reason = ingest.Impossible
	// A container that was killed may have left no usage to report, and the kill matters most.
	case math.IsNaN(v[cpu]) && math.IsNaN(v[memory]) && math.IsNaN(v[oomKills]):
		reason = noUsage
	case !f.readKey():
		reason = noName
	}
	if reason != "" {
		f.tally.Drop(reason, t.Line())
		return nil
	}
	s, err := f.findSeries()
	if err != nil {
		return err
	}
	r.series, r.state = s.number, f.findState(s, &set)
	if t.Err() == nil {
		f.chunk.add(&r, f.sizes.chunk)
	}
	return t.Err()
}

func (f *file) readSetting() (set setting, possible bool) {
	for i := range set {
		if f.columns.settings[i].Column == table.Absent {
			continue
		}
		switch amount := f.table.Amount(f.columns.settings[i]); {
		case !(amount > 0 && amount < unlimited):
		case amount > settingColumns[i].most:
			set[i] = -1
		default:
			// However small, a request is still a request.
			set[i] = max(1, int64(amount+0.5))
		}
	}
	return set, min(set[0], set[1], set[2], set[3]) >= 0
}
