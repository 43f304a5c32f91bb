package gobench

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/twinlap/twinlap/internal/build"
	"github.com/twinlap/twinlap/internal/compare"
)

var (
	knob        = regexp.MustCompile(`«(\w+)»`)
	addedByKnob = regexp.MustCompile(`(?m)^.*‹(\w+)›$`)
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// writeKnobs writes the fixture, in which a knob is 1 unless it has a value.
func writeKnobs(dir, fixture string, values map[string]int) {
	fixture = knob.ReplaceAllStringFunc(fixture, func(mark string) string { return strconv.Itoa(max(1, values[knob.FindStringSubmatch(mark)[1]])) })
	fixture = addedByKnob.ReplaceAllStringFunc(fixture, func(line string) string {
		return strings.Repeat(line, min(1, values[addedByKnob.FindStringSubmatch(line)[1]]))
	})
	if values["Listing"] > 0 {
		fixture += "-- testdata/new.txt --\n"
	}
	for _, file := range txtar.Parse([]byte(fixture)).Files {
		path := filepath.Join(dir, file.Name)
		must(0, os.MkdirAll(filepath.Dir(path), 0o700))
		must(0, os.WriteFile(path, file.Data, 0o600))
	}
	_ = os.Symlink("linked.txt", filepath.Join(dir, "testdata", "link"))
}

// surveyEdits commits the fixture, edits it, and returns the reach of each case.
func surveyEdits(t *testing.T, fixture string, values map[string]int) map[string]compare.Reach {
	dir := t.TempDir()
	writeKnobs(dir, fixture, nil)
	git := exec.Command("sh", "-c", "git init -q && git add -A && git -c user.name=test -c user.email=test@example.com commit -qm base")
	git.Dir, git.Env = dir, append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull)
	must(git.Output())
	writeKnobs(dir, fixture, values)
	b := must(build.New(1))
	defer b.Close()
	plan := must(Plan(t.Context(), b, Spec{Source: build.Selection{Dir: dir, Base: "HEAD"}}, func(string) {}))
	found := map[string]compare.Reach{}
	for _, c := range plan.Cases {
		if found[c.Name] = c.Reach; c.Err != nil {
			t.Fatal(c.Err)
		}
	}
	return found
}

// TWINLAP_EDIT_TRIALS=20 repeats it with further seeds.
func TestNoChangedBenchmarkIsCalledUnchanged(t *testing.T) {
	t.Setenv("GOCACHE", strings.TrimSpace(string(must(exec.Command("go", "env", "GOCACHE").Output()))))
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	fixture := string(must(os.ReadFile("testdata/knobs.txtar")))
	knobs := []string{"Listing", "NewMethod"}
	for _, m := range knob.FindAllStringSubmatch(fixture, -1) {
		if !slices.Contains(knobs, m[1]) && m[1] != "Init" && m[1] != "Name" {
			knobs = append(knobs, m[1])
		}
	}
	// Each seed shares out all the knobs between two edits.
	edits := []map[string]int{{}, {"Init": 2}, {"Nothing": 2}}
	trials, _ := strconv.Atoi(os.Getenv("TWINLAP_EDIT_TRIALS"))
	for seed := range max(1, trials) {
		rng, halves := rand.New(rand.NewPCG(uint64(seed), 0)), []map[string]int{{}, {}}
		for _, name := range knobs {
			halves[rng.IntN(2)][name] = 2 + rng.IntN(8)
		}
		edits = append(edits, halves...)
	}
	knobOf := strings.NewReplacer("Too", "", "ThenGet", "", "Sub/", "", "/a", "", "/b", "")
	for i, values := range edits {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			found := surveyEdits(t, fixture, values)
			if len(found) < len(knobs) {
				t.Fatalf("found only %v", found)
			}
			for name, reach := range found {
				changed := values[knobOf.Replace(name)] > 0 && name != "Nothing"
				// It may be measured for a doubt, but must not be said to run what it does not.
				blamed := len(reach.Changed) > 0 && values["Init"] == 0 && name != "Link"
				if changed && reach.Unchanged || !changed && blamed || len(values) == 0 && !reach.Unchanged {
					t.Errorf("%s: %+v after %v", name, reach, values)
				}
			}
			for name, want := range map[string]string{"Function": "knobs.called", "Inlined": "knobs.inlined", "Late": "knobs.late", "File": "testdata/input.txt"} {
				if values[name] > 0 && !slices.Contains(found[name].Changed, want) {
					t.Errorf("%s ran %q, want %s", name, found[name].Changed, want)
				}
			}
			if values["Nothing"] > 0 && len(values) == 1 && (!found["Method"].Unchanged || !found["Nothing"].Unchanged) {
				t.Errorf("an edited test and an unused method left %+v", found)
			}
			for name, reach := range found {
				if reach.Unproven != "" {
					t.Log(name, reach.Unproven)
				}
			}
		})
	}
}
