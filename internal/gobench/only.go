package gobench

import (
	"maps"
	"slices"
	"strings"

	"github.com/twinlap/twinlap/internal/usage"
)

// keepOnly drops the benchmarks that have a "/key=value" element whose key is in
// p.Only and whose value is not.
// A value that no benchmark has is an error, so that a study cannot silently lose a case.
func (p *planner) keepOnly(items []item) ([]item, error) {
	for _, key := range slices.Sorted(maps.Keys(p.Only)) {
		wanted := p.Only[key]
		var found []string
		// A benchmark that failed or skipped may not have come to its sub-benchmarks.
		cutShort := false
		for _, it := range items {
			if value, ok := parameter(it, key); ok && !slices.Contains(found, value) {
				found = append(found, value)
			} else if !ok && (it.err != nil || it.skipped != "") {
				cutShort = true
			}
		}
		for _, value := range wanted {
			if !cutShort && len(items) > 0 && !slices.Contains(found, value) {
				return nil, usage.Errorf("no sub-benchmark has /%s=%s in its name; the values found for %[1]s are [%[3]s]", key, value, strings.Join(found, ", "))
			}
		}
		items = slices.DeleteFunc(items, func(it item) bool {
			value, ok := parameter(it, key)
			return ok && !slices.Contains(wanted, value)
		})
	}
	return items, nil
}

func parameter(it item, key string) (value string, ok bool) {
	for element := range strings.SplitSeq(it.key, "/") {
		if value, ok = strings.CutPrefix(element, key+"="); ok {
			return value, true
		}
	}
	return "", false
}
