package report

import (
	"fmt"
	"maps"
	"slices"

	"github.com/twinlap/twinlap/internal/result"
)

// Samples shows one failing response for each status. It is for the terminal alone.
func Samples(run *result.Run) (text []byte) {
	const longest = 200
	all := result.Samples{}
	if run.Load != nil {
		maps.Copy(all, run.Samples)
	}
	for _, c := range run.Comparisons {
		maps.Copy(all, c.Samples)
	}
	for _, status := range slices.Sorted(maps.Keys(all)) {
		text = fmt.Appendf(text, "\nA failing response, %s: %s", OneLine(status), Shorten(OneLine(all[status]), longest))
	}
	if text != nil {
		text = append(text, '\n')
	}
	return text
}
