package enginetest_test

import (
	"database/sql"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/headroom-dev/headroom/internal/engine/enginetest"
)

func TestMain(m *testing.M) { enginetest.Main(m) }

func TestEachCallGivesAnEmptyDatabase(t *testing.T) {
	for range 2 {
		db, err := sql.Open("clickhouse", enginetest.DSN(t))
		require.NoError(t, err)
		var tables int
		require.NoError(t, db.QueryRowContext(t.Context(), "SELECT count() FROM system.tables WHERE database = currentDatabase()").Scan(&tables))
		require.Zero(t, tables)
		_, err = db.ExecContext(t.Context(), "CREATE TABLE samples (n UInt64) ENGINE = MergeTree ORDER BY n")
		require.NoError(t, err)
		require.NoError(t, db.Close())
	}
}
