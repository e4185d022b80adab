package fleet

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest orders known names by how likely each is to be what was meant by a name that was not found.
func Nearest(name string, known []string) []string {
	const longest = 256 // No name is longer, and the distance takes time in proportion.
	name = strings.ToLower(name[:min(len(name), longest)])
	distance := make(map[string]int, len(known))
	for _, candidate := range known {
		if lower := strings.ToLower(candidate); name == "" || !strings.Contains(lower, name) {
			distance[candidate] = levenshtein.ComputeDistance(name, lower)
		}
	}
	return slices.SortedFunc(slices.Values(known), func(a, b string) int {
		return cmp.Or(cmp.Compare(distance[a], distance[b]), cmp.Compare(a, b))
	})
}
