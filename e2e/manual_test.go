//go:build unix

package e2e

import (
	"cmp"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// exampleProject has all that the manual's examples name.
const exampleProject = `
-- go.mod --
module example

go 1.26
-- main.go --
package main

import (
	"net/http"
	"os"
)

func main() {
	panic(http.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})))
}
-- main_test.go --
package main

import "testing"

func spin(b *testing.B) {
	for b.Loop() {
	}
}

func BenchmarkValue10(b *testing.B)   { spin(b) }
func BenchmarkPointer10(b *testing.B) { spin(b) }
func BenchmarkTreeGet(b *testing.B)   { spin(b) }
func BenchmarkSum(b *testing.B) {
	b.Run("impl=loop", spin)
	b.Run("impl=unrolled", spin)
}
-- testdata/shop/shop.db --
-- page.har --
{"log": {"entries": [{"request": {"method": "GET", "url": "http://shop.example/"}}]}}
-- api.http --
GET /users
-- shop.hurl --
GET {{host}}/{{email}}
-- users.csv --
email
ann@example.com
`

// shortened stands in for the binary. A load is cut short. A comparison is
// built and planned, which is where a wrong example fails, and is not measured.
const shortened = `twinlap() {
	case $1 in
	load) command twinlap "$@" -d 50ms ;;
	run) command twinlap "$@" ${2:+--list} ;;
	bench | http | exec | study) command twinlap "$@" --list ;;
	*) command twinlap "$@" ;;
	esac
}
`

var (
	shellBlock = regexp.MustCompile("(?ms)^```sh\n(.*?)^```")
	yamlBlock  = regexp.MustCompile("(?ms)^```yaml\n(.*?)^```")
	example    = regexp.MustCompile(`(?m)^(echo .* \| )?twinlap .*`)
	// These compile the standard library anew, need a broker, a database, a gRPC server or a fixed port, or take long.
	// TestDownloadedToolchain, packages build and provision, and the fleet, gRPC, soak, serve and doctor tests cover them.
	testedElsewhere = regexp.MustCompile(`GOTOOLCHAIN|-pgo=|twinlap (agent|serve|doctor)|--agents|--prometheus|--postgres|load.* --grpc`)
	duration        = regexp.MustCompile(` (-d|--duration)[ =]\w+`)
	comment         = regexp.MustCompile(` +# .*`)
	localhost       = regexp.MustCompile(`localhost:\d+`)
	pipedOn         = regexp.MustCompile(` \| (jq|benchstat) .*`)
)

func manual(t *testing.T) map[string]string {
	t.Helper()
	pages := map[string]string{}
	for _, pattern := range []string{"../*.md", "../docs/*.md", "../docs/*/*.md"} {
		paths, _ := filepath.Glob(pattern)
		for _, path := range paths {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			pages[path] = string(text)
		}
	}
	return pages
}

func TestManualExamples(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer server.Close()
	setUps := yamlBlock.FindStringSubmatch(manual(t)["../docs/run.md"])[1]
	project, env := writeFiles(t, exampleProject+"-- twinlap.yaml --\n"+setUps), slices.Concat(twinlapCommand(t).Env, []string{"TOKEN=abc"})
	run := func(line string) outcome {
		cmd := exec.Command("bash", "-ec", shortened+localhost.ReplaceAllString(line, server.Listener.Addr().String()))
		cmd.Dir, cmd.Env = project, env
		return runCommand(t, cmd)
	}
	run(`mkdir -p cmd/api cmd/shop cmd/tool parser; sed s/Sum/Parse/ main_test.go >parser/main_test.go; cp main.go cmd/api; cp main.go cmd/tool; cp main.go cmd/shop
		git init -qb main; git add .; git commit -qm first; git tag v1.2.0; git tag v1.4.0
		git commit -qm second --allow-empty; git tag v1.5.0
		command twinlap bench --base HEAD --bench Value
		twinlap load localhost:8080; twinlap load localhost:8080 --out results; cp results/run.json .`).wantCode(t, 0)

	ran := map[string]bool{}
	for page, text := range manual(t) {
		for _, block := range shellBlock.FindAllStringSubmatch(text, -1) {
			for _, line := range example.FindAllString(strings.ReplaceAll(block[1], "\\\n", ""), -1) {
				if line = comment.ReplaceAllString(line, ""); ran[line] || testedElsewhere.MatchString(line) {
					continue
				}
				ran[line] = true
				if strings.HasPrefix(line, "twinlap new") {
					line = "rm -rf mine; " + line
				}
				// On a busy machine a latency check may fail, with 3.
				if o := run(duration.ReplaceAllString(pipedOn.ReplaceAllString(line, ""), "")); !slices.Contains([]int{0, 3}, o.code) {
					t.Errorf("%s: %s\nexit code %d\n%s", page, line, o.code, o.stderr)
				}
			}
		}
	}
	if len(ran) < 30 {
		t.Errorf("found only %d examples", len(ran))
	}
}

func TestManualLinks(t *testing.T) {
	link, punctuation := regexp.MustCompile(`\]\(([\w./-]*)(?:#([\w-]+))?\)`), regexp.MustCompile(`[^\w #\n-]`)
	pages := manual(t)
	for page, text := range pages {
		for _, m := range link.FindAllStringSubmatch(text, -1) {
			target := filepath.Join(filepath.Dir(page), cmp.Or(m[1], filepath.Base(page)))
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			}
			anchors := strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(pages[target]), ""), " ", "-")
			if m[2] != "" && !strings.Contains(anchors, "#-"+m[2]+"\n") {
				t.Errorf("%s: %s has no heading %s", page, target, m[2])
			}
		}
	}
}
