// Package store keeps Headroom's data in ClickHouse, and holds all of its SQL.
// Every call is for one tenant, and every value reaches the server as data, never as SQL text.
package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/headroom-dev/headroom/internal/fleet"
)

// Store is a connection pool to one ClickHouse database. It is safe for concurrent use.
type Store struct {
	conn        driver.Conn
	lastVersion atomic.Uint64
	stored      storedSeries
}

// A rebuild holds a read and a write open at once, so the pool must be far larger than the number of rebuilds.
const connections = 64

// Open connects to the database at a clickhouse:// URL and brings its schema up to date.
func Open(ctx context.Context, url string) (*Store, error) {
	options, err := clickhouse.ParseDSN(url)
	if err != nil {
		// The parser's message would repeat the URL, password and all.
		return nil, fleet.Errorf(fleet.Invalid, "the ClickHouse URL is not valid: write it like clickhouse://user:password@host:9000/database")
	}
	options.MaxOpenConns, options.MaxIdleConns = max(options.MaxOpenConns, connections), connections/4
	options.Settings["async_insert"] = 0
	options.Settings["max_partitions_per_insert_block"] = 0
	options.Settings["do_not_merge_across_partitions_select_final"] = 1
	options.Settings["optimize_on_insert"] = 0
	// Compiling an expression takes longer than most of these queries do.
	options.Settings["compile_expressions"], options.Settings["compile_aggregate_expressions"], options.Settings["compile_sort_description"] = 0, 0, 0
	// The server writes one part while the next is still arriving.
	options.Settings["min_insert_block_size_bytes"] = 8 * fleet.MiB
	conn, err := clickhouse.Open(options)
	if err != nil {
		return nil, explain(err)
	}
	s := &Store{conn: conn}
	if err := conn.Ping(ctx); err != nil {
		return nil, errors.Join(fleet.Errorf(fleet.Unavailable, "cannot use ClickHouse at %v: %w; check that it is running, and the URL's user, password and database", options.Addr, err), conn.Close())
	}
	if err := s.migrate(ctx, options); err != nil {
		return nil, errors.Join(explain(err), conn.Close())
	}
	return s, nil
}

// Close ends the connections.
func (s *Store) Close() error { return s.conn.Close() }

// Ping reports whether ClickHouse answers.
func (s *Store) Ping(ctx context.Context) error { return explain(s.conn.Ping(ctx)) }

// versions reserves n consecutive row versions, later than any that this process has used.
func (s *Store) versions(n int) uint64 {
	for {
		last := s.lastVersion.Load()
		first := max(last+1, uint64(time.Now().UnixNano()))
		if s.lastVersion.CompareAndSwap(last, first+uint64(n)) {
			return first
		}
	}
}

// ClickHouse's error codes, from src/Common/ErrorCodes.cpp.
const (
	memoryLimitExceeded = 241
	notEnoughSpace      = 243
)

// explain gives the failures that an operator can mend a code and a remedy.
func explain(err error) error {
	if err == nil || fleet.CodeOf(err) != fleet.Internal || errors.Is(err, context.Canceled) {
		return err
	}
	if exception, ok := errors.AsType[*clickhouse.Exception](err); ok {
		switch {
		case exception.Code == notEnoughSpace || mentionsFullDisk(exception.Message):
			return fleet.Errorf(fleet.DiskFull, "ClickHouse's disk is full: free some space, or move HEADROOM_DATA_DIR to a larger disk, then run this again")
		case exception.Code == memoryLimitExceeded:
			return fleet.Errorf(fleet.Unavailable, "ClickHouse ran out of memory: ask for a shorter window, or give it more: %w", err)
		}
	}
	if _, broken := errors.AsType[net.Error](err); broken || errors.Is(err, io.EOF) {
		return fleet.Errorf(fleet.Unavailable, "ClickHouse does not answer: %w", err)
	}
	return fmt.Errorf("clickhouse: %w", err)
}

func mentionsFullDisk(message string) bool {
	return strings.Contains(message, "No space left on device")
}
