package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestModuleHoldsOnlyTheTool(t *testing.T) {
	module := string(orPanic(os.ReadFile(filepath.Join("..", "go.mod"))))
	for _, library := range []string{"jackc/puddle", "valyala/fasthttp", "panjf2000/ants", "goccy/go-json", "chromedp", "nats-io/nats-server", "nats-io/jwt", "google.golang.org/grpc"} {
		if strings.Contains(module, library) {
			t.Errorf("go.mod requires %s, which only a study or a test needs", library)
		}
	}
	if strings.Contains(module, "\nreplace") || strings.Contains(module, "\nexclude") {
		t.Error("go install refuses a release whose go.mod has replace or exclude")
	}
}

// copyStudy returns the folder of a user's copy of a built-in study.
func copyStudy(t *testing.T, name string) string {
	t.Helper()
	dir := t.TempDir()
	runTwinlap(t, dir, "new", "--from", name, ".").wantCode(t, 0)
	return dir
}

func TestCopiedStudyRequiresOnlyWhatItNeeds(t *testing.T) {
	t.Parallel()
	for _, file := range orPanic(filepath.Glob(filepath.Join("..", "studies", "*", "study.yaml"))) {
		name := filepath.Base(filepath.Dir(file))
		if o := runCommand(t, goCommand(copyStudy(t, name), "mod", "tidy", "-diff")); o.code != 0 {
			t.Errorf("%s:\n%s%s", name, o.stdout, o.stderr)
		}
	}
}

// ./... leaves these studies out. One may not import internal/postgres, so its
// tests skip without DB_URL. This is where they get a server, and may not skip.
func TestStudiesWithLibraries(t *testing.T) {
	t.Parallel()
	files := orPanic(filepath.Glob(filepath.Join("..", "studies", "*", "study.mod")))
	if len(files) == 0 {
		t.Fatal("found no study")
	}
	for _, file := range files {
		name := filepath.Base(filepath.Dir(file))
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := copyStudy(t, name)
			test := func(env []string, args ...string) string {
				cmd := goCommand(dir, append([]string{"test", "-count=1", "-v"}, args...)...)
				cmd.Env = append(cmd.Env, env...)
				return runCommand(t, cmd).wantCode(t, 0).stdout
			}
			out := test([]string{"DB_URL="})
			if strings.Contains(out, "--- SKIP") {
				out = test([]string{"DB_URL=" + startPostgres(t)}, "-bench=.", "-benchtime=1x")
			}
			if strings.Contains(out, "--- SKIP") || !strings.Contains(out, "--- PASS") {
				t.Errorf("its tests did not all run:\n%s", out)
			}
		})
	}
}
