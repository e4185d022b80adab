package table

import (
	"hash/maphash"
	"math/bits"
	"slices"
)

// Group is a set of columns whose cells tend to repeat together from row to row.
type Group struct {
	seed maphash.Seed
	// Neighbouring columns are hashed in one go.
	stretches []stretch
}

// stretch runs from one column up to, but not including, another.
type stretch struct{ from, to Column }

// NewGroup groups the columns that are not Absent.
func NewGroup(columns ...Column) *Group {
	g := &Group{seed: maphash.MakeSeed()}
	for _, c := range slices.Sorted(slices.Values(columns)) {
		if last := len(g.stretches) - 1; last >= 0 && g.stretches[last].to == c {
			g.stretches[last].to++
		} else if c != Absent {
			g.stretches = append(g.stretches, stretch{c, c + 1})
		}
	}
	return g
}

// Fingerprint hashes the group's cells in the current row, so that a caller can skip reading them again.
// Different cells agree by a chance of one in 2^64, which no file can steer, as the seed is random.
func (r *Reader) Fingerprint(g *Group) (sum uint64) {
	for _, s := range g.stretches {
		sum = bits.RotateLeft64(sum, 1) ^ maphash.Bytes(g.seed, r.text[r.edges[s.from]+1:r.edges[s.to]])
	}
	return sum
}
