package build

import (
	"slices"
	"testing"
)

func TestRelatedCommits(t *testing.T) {
	t.Parallel()
	p := newProject(t).write("go.mod", module("app"), "main.go", program("app/used"), "used/v.go", library("used", "1")).commit()
	files := []string{"README.md", "used/more.go", "unused/v.go", "used/testdata/input.md", ".github/ci.yml", "page.html"}
	for _, name := range files {
		p.write(name, "package used").commit()
	}
	imported := must(p.sides(Selection{Base: "HEAD"})[0].Imported(t.Context(), []string{"."}, true))
	log := must(p.builder().OpenLog(t.Context(), p.dir))
	related := must(log.Related(t.Context(), "HEAD~6", "HEAD", imported))
	var got []string
	for i, c := range must(log.FirstParents(t.Context(), "HEAD", []string{"HEAD~6"})) {
		if related[c.Hash] {
			got = append(got, files[i])
		}
	}
	if want := []string{"used/more.go", "used/testdata/input.md", "page.html"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
