package usage

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Suggest words the next step after a name that is not among the known ones:
// the nearest if it is near enough to have been meant, or else all of them.
func Suggest(name string, known []string) string {
	// Two edits undo a swap of two letters; longer names may be further off.
	best, limit := "", max(2, len(name)/3)
	for _, candidate := range known {
		if distance := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(candidate)); distance <= limit {
			best, limit = candidate, distance-1
		}
	}
	if best == "" {
		return "choose from " + strings.Join(known, ", ")
	}
	return fmt.Sprintf("did you mean %q?", best)
}
