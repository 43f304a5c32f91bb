package build

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/twinlap/twinlap/internal/proc"
)

func TestMain(m *testing.M) {
	defer proc.Shutdown()
	dir, _, err := proc.TempDir("", "twinlap cache ")
	if err != nil {
		panic(err)
	}
	// Go's build cache stays where it is, though the user's cache folder moves.
	cache, err := exec.Command("go", "env", "GOCACHE").Output()
	if err != nil {
		panic(err)
	}
	for key, value := range map[string]string{
		"GOCACHE": strings.TrimSpace(string(cache)), "XDG_CACHE_HOME": dir, "LocalAppData": dir, "GOWORK": "",
		"GIT_CONFIG_GLOBAL": os.DevNull, "GIT_CONFIG_NOSYSTEM": "1",
		"GIT_AUTHOR_NAME": "test", "GIT_AUTHOR_EMAIL": "test@example.com",
		"GIT_COMMITTER_NAME": "test", "GIT_COMMITTER_EMAIL": "test@example.com",
	} {
		os.Setenv(key, value)
	}
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// project is a folder, with a space in its path, that a test works in.
type project struct {
	*testing.T
	dir string
}

func newProject(t *testing.T) project {
	return project{t, filepath.Join(t.TempDir(), "my code")}
}

func (p project) in(path string) project { return project{p.T, filepath.Join(p.dir, path)} }

// write takes names and contents in turn.
func (p project) write(files ...string) project {
	p.Helper()
	for file := range slices.Chunk(files, 2) {
		path := filepath.Join(p.dir, file[0])
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			p.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(file[1]), 0o600); err != nil {
			p.Fatal(err)
		}
	}
	return p
}

func (p project) run(program string, args ...string) string {
	p.Helper()
	cmd := exec.Command(program, args...)
	cmd.Dir = p.dir
	out, err := proc.Run(p.Context(), cmd)
	if err != nil {
		p.Fatal(err)
	}
	return strings.TrimSpace(string(out))
}

func (p project) commit() project {
	p.Helper()
	p.run("git", "init", "--quiet")
	p.run("git", "add", "--all")
	p.run("git", "commit", "--quiet", "--message=change")
	return p
}

// snapshot describes every file, those of git included.
func (p project) snapshot() string {
	var all strings.Builder
	err := filepath.WalkDir(p.dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			info := must(entry.Info())
			fmt.Fprintln(&all, path, info.Size(), info.Mode())
			// Git touches an object when it is about to write the same one elsewhere.
			if !strings.Contains(path, "objects") {
				fmt.Fprintln(&all, info.ModTime())
			}
		}
		return err
	})
	return must(all.String(), err)
}

func (p project) builder() *Builder {
	b := must(New(1))
	p.Cleanup(b.Close)
	return b
}

func (p project) sides(sel Selection) []*Side {
	p.Helper()
	sel.Dir = p.dir
	sides, err := p.builder().Sides(p.Context(), sel)
	if err != nil {
		p.Fatal(err)
	}
	return sides
}

// output builds and runs the side's package ".", or returns why it could not.
func (p project) output(s *Side, target Target) string { return p.outputOf(s, ".", target) }

func (p project) outputOf(s *Side, pattern string, target Target) string {
	packages, err := s.Packages(p.Context(), []string{pattern})
	if err != nil || len(packages) != 1 {
		return fmt.Sprint(packages, err)
	}
	target.Package = packages[0]
	bin, err := s.Build(p.Context(), target)
	if err != nil {
		return err.Error()
	}
	path, err := bin.Link(p.Context(), 0)
	if err != nil {
		return err.Error()
	}
	cmd := exec.Command(path)
	cmd.Dir, cmd.Env = target.Package.Dir, s.Environ()
	out, _ := cmd.CombinedOutput()
	return strings.TrimSpace(string(out))
}

// want checks what each side's program prints, and that no file has changed.
func (p project) want(sel Selection, outputs ...string) {
	p.Helper()
	before := p.snapshot()
	var got []string
	for _, s := range p.sides(sel) {
		got = append(got, p.output(s, Target{Test: sel.TestsFromHead}))
	}
	if !slices.Equal(got, outputs) {
		p.Errorf("got %q, want %q", got, outputs)
	}
	if after := p.snapshot(); after != before {
		p.Errorf("files have changed from\n%s\nto\n%s", before, after)
	}
}

func module(path string, directives ...string) string {
	return "module " + path + "\n\ngo 1.21\n\n" + strings.Join(directives, "\n") + "\n"
}

// library has a constant V.
func library(name, value string) string {
	return fmt.Sprintf("package %s\n\nconst V = %q\n", name, value)
}

// program prints the V of each package.
func program(imports ...string) string {
	head, body := "package main\n", ""
	for i, path := range imports {
		head += fmt.Sprintf("import p%d %q\n", i, path)
		body += fmt.Sprintf("print(p%d.V, ` `); ", i)
	}
	return head + "func main() { " + body + "}\n"
}

// printsV is a program whose V is in another file.
const printsV = "package main\n\nfunc main() { print(V) }\n"

func variants(texts ...string) (parsed []Variant) {
	for _, text := range texts {
		parsed = append(parsed, must(ParseVariant(text)))
	}
	return parsed
}
