package build

import "testing"

func TestDiagnosticsKeepTheUsersCompilerFlags(t *testing.T) {
	for _, c := range []struct {
		flags        []string
		target, deep string
	}{
		{nil, "", ""},
		{[]string{"-gcflags=-B"}, "-B", ""},
		{[]string{"-gcflags=all=-N -l"}, "-N -l", "-N -l"},
		{[]string{"-gcflags=all=-B", "-gcflags=app/lib/...=-l"}, "-B", "-l"},
	} {
		code := &Code{
			side:     &Side{Variant: Variant{Flags: c.flags}, tool: new(toolchain)},
			target:   Target{Package: Package{ImportPath: "app"}},
			packages: map[string]string{".": "app", "lib": "app/lib"},
		}
		if target, deep := code.compilerFlags("."), code.compilerFlags("lib"); target != c.target || deep != c.deep {
			t.Errorf("%q: got %q and %q", c.flags, target, deep)
		}
	}
}
