package build

import (
	"fmt"
	"strings"
	"testing"
)

func TestTestsCompiledTogetherStayApart(t *testing.T) {
	t.Parallel()
	p := newProject(t).write("go.mod", module("m"), "broken/x_test.go", "package x\n\nvar _ = missing\n")
	// Their binaries have one name.
	folders := []string{"a/x", "b/x"}
	for _, folder := range folders {
		p.write(folder+"/x_test.go", fmt.Sprintf("package x\n\nimport \"testing\"\n\nfunc TestMain(*testing.M) { print(%q) }\n", folder))
	}
	sides := p.sides(Selection{Variants: variants("plain=", "flagged=-gcflags=-l")})
	for _, s := range sides {
		s.CompileTests(t.Context(), must(s.Packages(t.Context(), []string{"./..."})), nil)
	}
	// Build now succeeds only for what has been compiled.
	for _, folder := range folders {
		p.write(folder+"/y.go", "package x\n\nvar _ = missing\n")
	}
	for _, folder := range folders {
		if got := p.outputOf(sides[0], "./"+folder, Target{Test: true}); got != folder {
			t.Errorf("%s printed %q", folder, got)
		}
	}
	for s, pattern := range map[*Side]string{sides[0]: "./broken", sides[1]: "./a/x"} {
		if got := p.outputOf(s, pattern, Target{Test: true}); !strings.Contains(got, "undefined: missing") {
			t.Errorf("%s of %s gave %q", pattern, s.Name, got)
		}
	}
}
