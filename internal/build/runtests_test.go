package build

import (
	"os"
	"path/filepath"
	"testing"
)

func TestTestsLeaveNoTrace(t *testing.T) {
	t.Parallel()
	p := newProject(t).write("go.mod", module("m"), "input", "original", "m_test.go", `package m
import ("os"; "testing")
func TestWrite(t *testing.T) {
	if text, _ := os.ReadFile("input"); string(text) != "original" || os.Getenv("WHO") == "" {
		t.Fatalf("input is %q, and WHO %q", text, os.Getenv("WHO"))
	}
	os.WriteFile("input", []byte("changed"), 0o600)
	os.WriteFile("litter", nil, 0o600)
}`).commit()
	before := p.snapshot()
	for _, s := range p.sides(Selection{Copy: true, Variants: variants("a=WHO=a", "b=WHO=b")}) {
		if err := s.RunTests(t.Context(), Tests{Packages: must(s.Packages(t.Context(), []string{"."}))}); err != nil {
			t.Error(err)
		}
		if text, _ := os.ReadFile(filepath.Join(s.Dir, "input")); string(text) != "original" || exists(s.Dir, "litter") || !exists(s.Dir, ".git") {
			t.Errorf("the tests of %s have changed its copy", s.Name)
		}
	}
	if p.snapshot() != before {
		t.Error("the repository has changed")
	}
}
