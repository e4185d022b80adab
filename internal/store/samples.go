package store

import (
	"cmp"
	"context"
	"slices"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/ext"

	"github.com/headroom-dev/headroom/internal/fleet"
)

const millisPerHour = fleet.Hour * 1000

// writeSamples sends three plain columns, and has the server add the rest: the driver is slow with names.
func (s *Store) writeSamples(ctx context.Context, id fleet.ClusterID, samples fleet.Samples, touched changes) error {
	if len(samples.Series) == 0 {
		return nil
	}
	ids := make([]uint64, len(samples.Series))
	for from, to := 0, 0; from < len(ids); from = to {
		hour := samples.Millis[from] / millisPerHour
		for ; to < len(ids) && samples.Millis[to]/millisPerHour == hour; to++ {
			ids[to] = samples.Series[to].ID
		}
		key := change{fleet.Hour, fleet.Time(hour * fleet.Hour)}
		touched[key] = changed{marks: touched[key].marks + uint64(to-from)}
	}
	table, err := ext.NewTable("arrived", ext.Column("series", "UInt64"), ext.Column("millis", "Int64"), ext.Column("value", "Float64"))
	if err != nil {
		return err
	}
	for i, values := range []any{ids, samples.Millis, samples.Values} {
		if _, err := table.Block().Columns[i].Append(values); err != nil {
			return err
		}
	}
	return s.exec(clickhouse.Context(ctx, clickhouse.WithExternalTable(table)), `
		INSERT INTO samples (tenant, cluster, hour, series, millis, value)
		SELECT toLowCardinality(@tenant), toLowCardinality(@cluster), intDiv(millis, 3600000) * 3600, series, millis, value FROM arrived`, argsOf(id)...)
}

// A visit gets at least this many series, unless they are the last. That is enough pods to tell
// one that has no requests from an export that has none.
const seriesPerVisit = 1000

// EachSubject visits raw series, those of one pod or object always together, with their samples in a window of whole hours.
// It reads in the given number of parts, which bounds the server's memory.
func (s *Store) EachSubject(ctx context.Context, id fleet.ClusterID, window fleet.Window, parts int, visit func([]fleet.Sampled) error) error {
	// The upper half of a series' ID stands for its subject.
	const subjects = 1 << 32
	for part := range uint64(parts) {
		first, end := part*subjects/uint64(parts), (part+1)*subjects/uint64(parts)
		args := argsOf(id, "from", int64(window.From), "to", int64(window.To), "first", first<<32, "last", end<<32-1)
		known, err := s.loadSeries(ctx, args)
		if err != nil {
			return err
		}
		if err := s.eachSubject(ctx, args, known, visit); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) eachSubject(ctx context.Context, args []any, known map[uint64]*fleet.Series, visit func([]fleet.Sampled) error) error {
	const query = `
		SELECT series, reinterpretAsString(groupArray(millis)), reinterpretAsString(groupArray(value)) FROM samples
		WHERE ` + inCluster + ` AND hour >= @from AND hour < @to AND series BETWEEN @first AND @last
		GROUP BY series ORDER BY series`
	var subject []fleet.Sampled
	var id uint64
	var millis, values string
	err := s.each(wideRows(ctx), query, args, func() (err error) {
		if len(subject) >= seriesPerVisit && subject[len(subject)-1].ID>>32 != id>>32 {
			err, subject = visit(subject), nil
		}
		// A series that is not known yet belongs to a write under way, which will mark its hours again.
		if series := known[id]; series != nil {
			subject = append(subject, inOrder(fleet.Sampled{Series: series, Millis: unpack[int64](millis), Values: unpack[float64](values)}))
		}
		return err
	}, &id, &millis, &values)
	if err != nil || len(subject) == 0 {
		return err
	}
	return visit(subject)
}

// inOrder sorts samples by time, and of two for one time keeps the greater, whichever came first.
func inOrder(s fleet.Sampled) fleet.Sampled {
	ordered := true
	for i := 1; i < len(s.Millis) && ordered; i++ {
		ordered = s.Millis[i-1] < s.Millis[i]
	}
	if ordered {
		return s
	}
	type sample struct {
		millis int64
		value  float64
	}
	all := make([]sample, len(s.Millis))
	for i := range all {
		all[i] = sample{s.Millis[i], s.Values[i]}
	}
	slices.SortFunc(all, func(a, b sample) int {
		if a.millis != b.millis {
			return cmp.Compare(a.millis, b.millis)
		}
		return cmp.Compare(b.value, a.value)
	})
	s.Millis, s.Values = s.Millis[:0], s.Values[:0]
	for _, next := range slices.CompactFunc(all, func(a, b sample) bool { return a.millis == b.millis }) {
		s.Millis, s.Values = append(s.Millis, next.millis), append(s.Values, next.value)
	}
	return s
}
