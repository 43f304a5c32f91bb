package report

import "slices"

// groupBy splits list by key. Groups and their members keep their order.
func groupBy[T any, K comparable](list []T, key func(T) K) [][]T {
	var groups [][]T
	index := map[K]int{}
	for _, item := range list {
		i, ok := index[key(item)]
		if !ok {
			i = len(groups)
			index[key(item)] = i
			groups = append(groups, nil)
		}
		groups[i] = append(groups[i], item)
	}
	return groups
}

func filter[T any](list []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(list), func(item T) bool { return !keep(item) })
}

func each[T, U any](list []T, convert func(T) U) []U {
	converted := make([]U, len(list))
	for i, item := range list {
		converted[i] = convert(item)
	}
	return converted
}

// find gives the zero value if nothing matches.
func find[T any](list []T, match func(T) bool) (found T) {
	if at := slices.IndexFunc(list, match); at >= 0 {
		return list[at]
	}
	return found
}

// first is the start of list, n items at most.
func first[T any](list []T, n int) []T { return slices.Clip(list[:min(len(list), n)]) }

// distinct keeps the first of each name.
func distinct(names []string) []string {
	return each(groupBy(names, func(name string) string { return name }), func(same []string) string { return same[0] })
}
