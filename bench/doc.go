// Package bench measures the built binary as its users run it. It holds only benchmarks: see make bench.
package bench
