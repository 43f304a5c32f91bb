package gobench

import (
	"regexp"
	"strings"
)

// Narrow restricts the Spec to the package and benchmark of one case.
func (s *Spec) Narrow(folder, name string) {
	if folder != "" {
		s.Packages = []string{folder}
	}
	s.Bench = Pattern(name, len(s.CPU) > 0)
}

// Pattern matches the benchmark of a case, whose name may end in the element that --cpu adds.
func Pattern(name string, withCPU bool) string {
	elements := strings.Split(regexp.QuoteMeta(name), "/")
	if withCPU {
		elements = elements[:max(1, len(elements)-1)]
	}
	if elements[0] == "Benchmark" {
		elements[0] = ""
	}
	return "^Benchmark" + strings.Join(elements, "$/^") + "$"
}
