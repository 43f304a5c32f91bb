package cli

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/twinlap/twinlap/internal/settings"
)

// samples has, for every flag, a value that it accepts and that is not its default.
var samples = []string{"true", "false", "7", "7%", "X-Sample: a", "a=GOGC=50", "p99>1s", "head", "v1..v2"}

func TestEveryFlagCanBeSetFromTheProjectFile(t *testing.T) {
	t.Chdir(t.TempDir())
	for i, c := range setUps() {
		c.Flags().VisitAll(func(flag *pflag.Flag) {
			fresh := func() command { return setUps()[i] }
			at := slices.IndexFunc(samples, func(value string) bool {
				c := fresh()
				return c.Flags().Set(flag.Name, value) == nil && c.Flag(flag.Name).Value.String() != flag.DefValue
			})
			if at < 0 {
				t.Fatalf("%s --%s accepts none of the samples; add one", c.Name(), flag.Name)
			}
			typed, filled := fresh(), fresh()
			words := []string{"--" + flag.Name + "=" + samples[at]}
			must(t, typed.ParseFlags(words))
			must(t, typed.set.Record(words))

			text := fmt.Sprintf("format: 1\nruns:\n  a:\n    command: %s\n    %s: %q\n", c.Name(), flag.Name, samples[at])
			must(t, os.WriteFile(settings.ProjectFile, []byte(text), 0o600))
			_, runs, err := settings.ReadProject([]string{c.Name()})
			must(t, err)
			must(t, runs[0].Fill(filled.set))

			describe := func(c command) string {
				return c.Flag(flag.Name).Value.String() + " from " + strings.Join(c.set.Saved(), " ")
			}
			if got, want := describe(filled), describe(typed); got != want {
				t.Errorf("the file gives %s, and the flag %s", got, want)
			}
		})
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
