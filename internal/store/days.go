package store

import (
	"context"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/headroom-dev/headroom/internal/fleet"
)

// Days returns the state of every day that has been written to or settled, in order.
func (s *Store) Days(ctx context.Context, id fleet.ClusterID) ([]fleet.DayState, error) {
	const query = `
		SELECT day, sum(written), sum(done), sum(fingerprint) FROM (
			SELECT day, toUInt64(marks) AS written, toUInt64(0) AS done, toUInt64(0) AS fingerprint FROM changes WHERE ` + inCluster + `
			UNION ALL
			SELECT day, 0, marks, fingerprint FROM settled FINAL WHERE ` + inCluster + `
		) GROUP BY day ORDER BY day`
	var states []fleet.DayState
	var state fleet.DayState
	var day uint32
	err := s.each(ctx, query, argsOf(id), func() error {
		state.Day = fleet.Time(day)
		states = append(states, state)
		return nil
	}, &day, &state.Marks, &state.SettledMarks, &state.Fingerprint)
	return states, err
}

// MarkSettled records that the days' slots and rollups reflect their Marks and Fingerprint.
func (s *Store) MarkSettled(ctx context.Context, id fleet.ClusterID, days []fleet.DayState) error {
	in, version := s.inserter(ctx, id, "settled", "day", "marks", "fingerprint", "version"), s.versions(1)
	return insertAll(in, days, func(_ int, state *fleet.DayState) []any {
		return []any{uint32(state.Day), state.Marks, state.Fingerprint, version}
	})
}

// retire deletes the rows that a rebuild at the given version did not make again.
func (s *Store) retire(ctx context.Context, table, key, rebuilt string, version uint64, args []any) error {
	return s.exec(ctx, `
		INSERT INTO `+table+` (tenant, cluster, day, `+key+`, version, deleted)
		SELECT tenant, cluster, day, `+key+`, @version, 1 FROM `+table+` FINAL
		WHERE `+inCluster+` AND `+rebuilt+` AND version < @version`,
		append(args, clickhouse.Named("version", version))...)
}
