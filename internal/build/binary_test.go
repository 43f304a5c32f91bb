package build

import (
	"bytes"
	"debug/buildinfo"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"runtime"
	"runtime/pprof"
	"strconv"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"

	"github.com/twinlap/twinlap/internal/usage"
)

func TestVariantFlags(t *testing.T) {
	t.Parallel()
	p := newProject(t).write("go.mod", module("app"), "main.go", printsV,
		"slow.go", "//go:build !fast\npackage main\nvar V = `slow`", "fast.go", "//go:build fast\n"+library("main", "fast"),
		"other.txt", library("main", "overlaid"), "overlay.json", `{"Replace": {"slow.go": "other.txt"}}`)
	p.want(Selection{Variants: variants(
		"stock=", "tag=-tags fast", `ld=-ldflags="-X 'main.V=a \"b\"'"`, "goflags=GOFLAGS=-ldflags=-X=main.V=c", "own=-overlay=overlay.json",
	)}, "slow", "fast", `a "b"`, "c", "overlaid")
}

func TestCgo(t *testing.T) {
	t.Parallel()
	p := newProject(t).write("go.mod", module("app"), "n.h", "#define N 1\n",
		"main.go", "package main\n// #include \"n.h\"\n// int n(void) { return N; }\nimport \"C\"\nfunc main() { print(C.n()) }")
	if p.run("go", "env", "CGO_ENABLED") != "1" && os.Getenv("TWINLAP_REQUIRE_TOOLS") == "" {
		t.Skip("needs a C compiler")
	}
	p.commit().write("n.h", "#define N 2\n").want(againstHead, "1", "2")
}

func (p project) binary(s *Side) *Binary {
	return must(s.Build(p.Context(), Target{Package: must(s.Packages(p.Context(), []string{"."}))[0]}))
}

func TestPGO(t *testing.T) {
	t.Parallel()
	// A profile without samples is the same every time, so Go's cache has the
	// runtime that is compiled with it.
	var profile bytes.Buffer
	if err := pprof.StartCPUProfile(&profile); err != nil {
		t.Skip(err)
	}
	pprof.StopCPUProfile()
	p := simple(t, "").write("default.pgo", profile.String())
	for i, s := range p.sides(Selection{Variants: variants("off=-pgo=off", "auto=")}) {
		info := must(buildinfo.ReadFile(must(p.binary(s).Link(t.Context(), 0))))
		if guided := strings.Contains(info.String(), "default.pgo"); guided != (i == 1) {
			t.Errorf("%s was built with\n%s", s.Name, info)
		}
	}
}

func TestLayouts(t *testing.T) {
	t.Parallel()
	p := newProject(t).write("go.mod", module("app"), "main.go", "package main\nimport `unsafe`\nfunc main() { f := main; print(**(**uintptr)(unsafe.Pointer(&f))) }")
	sides := p.sides(Selection{Variants: variants("a=", "b=GOGC=400 WORKERS=2 -- -v", "c=-tags=unused -buildmode=exe")})
	bins := []*Binary{p.binary(sides[0]), p.binary(sides[1]), p.binary(sides[2])}
	if bins[0] != bins[1] || bins[0] == bins[2] {
		t.Error("sides should share a binary exactly if they are built alike")
	}
	first, second := must(LinkAll(t.Context(), bins, 0)), must(LinkAll(t.Context(), bins, 10))
	if first[0] == first[2] || len(first[0]) != len(second[2]) {
		t.Errorf("paths should differ, but not in length: %q, %q", first, second)
	}
	address := func(path string) string { return string(must(exec.Command(path).CombinedOutput())) }
	if runtime.GOOS != "linux" {
		return // elsewhere the system moves programs about
	}
	if a, c, later := address(first[0]), address(first[2]), address(second[0]); a != c || a == later {
		t.Errorf("main is at %s and %s in one layout, and at %s in another", a, c, later)
	}
}

func TestOneLayoutWithAnOldRelease(t *testing.T) {
	t.Parallel()
	p := simple(t, "runs")
	sides := p.sides(Selection{Variants: variants("old=", "new=GOGC=400")})
	sides[0].Record.Go = "go1.22.12 X:rangefunc"
	sides[1].Flags = []string{"-tags=other"}
	sides[0].builder.pairLayouts(t.Context(), sides)
	for _, s := range sides {
		bin := p.binary(s)
		if first, later := must(bin.Link(t.Context(), 0)), must(bin.Link(t.Context(), 5)); first != later {
			t.Errorf("%s: got %s and %s", s.Name, first, later)
		}
		if got := p.output(s, Target{}); got != "runs" || s.linker != "" || len(s.Warnings) > 0 {
			t.Errorf("%s: got %s, linker %q and warnings %q", s.Name, got, s.linker, s.Warnings)
		}
	}
	if cmd := p.binary(sides[0]).link.command("out", 0); strings.Contains(cmd.String(), "-randlayout") {
		t.Errorf("got %s", cmd)
	}
}

func TestLinkCacheDropsTheLeastRecentlyUsed(t *testing.T) {
	p := newProject(t)
	cache := linkCache{limit: keptLinks + 2}
	path := func(i int) string { return filepath.Join(p.dir, strconv.Itoa(i), "x") }
	for i := range keptLinks + 3 {
		p.in(strconv.Itoa(i)).write("x", "1")
		if err := cache.add(path(i)); err != nil {
			t.Fatal(err)
		}
		cache.use(path(0))
	}
	for i := range 3 {
		if want := i != 1; cache.use(path(i)) != want || exists(path(i)) != want {
			t.Errorf("file %d: exists %t", i, exists(path(i)))
		}
	}
}

func TestFoldersRecurAndDoNotPileUp(t *testing.T) {
	first, second := must(New(1)), must(New(1))
	first.Close()
	third := must(New(1))
	if second.dir == first.dir || third.dir != first.dir {
		t.Errorf("got %s, then %s beside it, then %s after it", first.dir, second.dir, third.dir)
	}
	second.Close()
	third.Close()
	project{t, first.dir}.write("left by a power cut", "")
	must(New(1)).Close()
	for _, dir := range []string{first.dir, second.dir, first.temp} {
		if exists(dir) {
			t.Errorf("%s is left", dir)
		}
	}
}

func TestOverlayUnderSymbolicLink(t *testing.T) {
	t.Parallel()
	p := simple(t, "plain").commit()
	link := project{t, filepath.Join(t.TempDir(), "link")}
	if err := os.Symlink(p.dir, link.dir); err != nil {
		t.Skip(err)
	}
	for _, s := range link.sides(againstHead) {
		overlay := map[string][]byte{filepath.Join(s.Dir, "v.go"): []byte(library("main", "overlaid"))}
		if got := link.output(s, Target{Overlay: overlay}); got != "overlaid" {
			t.Errorf("%s: got %s", s.Name, got)
		}
	}
}

func TestCompileErrorHasNoTrace(t *testing.T) {
	t.Parallel()
	p := simple(t, "").write("v.go", "package main")
	got := p.output(p.sides(Selection{})[0], Target{})
	if !strings.Contains(got, "main.go:3:21: undefined: V") || strings.Contains(got, "WORK") {
		t.Errorf("got %s", got)
	}
}

func TestParseVariant(t *testing.T) {
	got, err := ParseVariant(`lazy=GOGC=400 A='b c' -race --gcflags all=-N -tags=x -- -n 1`)
	want := Variant{"lazy", []string{"GOGC=400", "A=b c"}, []string{"-race", "--gcflags=all=-N", "-tags=x"}, []string{"-n", "1"}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
	for _, text := range []string{"", "stock", "=A=b", "GOGC=400", "-tags=x", "a='", "a=-o x", "a=-tags", "a=-workers=2"} {
		if _, err := ParseVariant(text); !usage.Is(err) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func FuzzParseVariant(f *testing.F) {
	f.Add(`a=B='c d' -tags x -race -- "e f"`)
	f.Fuzz(func(t *testing.T, text string) {
		v, err := ParseVariant(strings.ToValidUTF8(text, ""))
		if err != nil {
			return
		}
		if again, err := ParseVariant(v.Name + "=" + shellquote.Join(v.words()...)); err != nil || !reflect.DeepEqual(v, again) {
			t.Errorf("%q became %q, %v", v, again, err)
		}
	})
}

func FuzzFindLinks(f *testing.F) {
	f.Add(`C:\Program Files\Go`)
	f.Add(`-X=a="b" (c)`)
	f.Fuzz(func(t *testing.T, word string) {
		findLinks(word + " -importcfg importcfg.link")
		if strings.Contains(word, "$WORK") || word == stopLinker || word == "-importcfg" {
			return
		}
		got := findLinks(fmt.Sprintf("WORK=/w x\r\nA='b c' %q -o $WORK/a -importcfg $WORK/importcfg.link -V %[1]q main.a\n", word))
		want := linkCommand{env: []string{"A=b c"}, program: []string{word}, flags: []string{"-importcfg", "/w x/importcfg.link", word}, archive: "main.a"}
		if !reflect.DeepEqual(got, []linkCommand{want}) {
			t.Errorf("got %q", got)
		}
	})
}
