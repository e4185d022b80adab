package ingest

import "math"

const (
	// As seconds this is the year 5138, and as milliseconds 1973, so size alone tells the two apart.
	leastMillis = 1e11
	// farFuture, in milliseconds, is later than any sample is kept, and fits an int64.
	farFuture = 1e18
)

// EpochMillis takes a Unix time in seconds or milliseconds, and gives milliseconds. It must not be NaN.
func EpochMillis(at float64) int64 {
	if at < leastMillis {
		at *= 1000
	}
	return int64(math.Round(min(max(at, -1), farFuture)))
}
