package e2e

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"
)

// tattler repeats all that it is given, and fails.
const tattler = `
-- go.mod --
module tattler

go 1.24
-- main.go --
package main

import (
	"fmt"
	"net/http"
	"net/http/httputil"
	"os"
	"strings"
)

var stamp string

func all() string {
	var own []string
	for _, pair := range os.Environ() {
		if strings.HasPrefix(pair, "MY_") {
			own = append(own, pair)
		}
	}
	return fmt.Sprintf("tattling %s %q %s %s", own, own, os.Args[1:], stamp)
}

func main() {
	http.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if dump, _ := httputil.DumpRequest(r, true); r.URL.Path != "/ready" {
			fmt.Printf("%s %q %v\n", all(), dump, r.URL.Query())
			http.Error(w, string(dump)+all(), 500)
		}
	}))
}
-- main_test.go --
package main

import "testing"

func BenchmarkFails(b *testing.B)  { b.Fatal(all()) }
func BenchmarkSkips(b *testing.B)  { b.Skip(all()) }
func BenchmarkPanics(b *testing.B) { panic(all()) }
`

// secrets makes up secrets, and finds them again.
type secrets struct {
	*rand.Rand
	cores []string
}

// word is a secret that needs no quoting.
func (s *secrets) word() string {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	core := make([]byte, 8+s.IntN(20))
	for i := range core {
		core[i] = letters[s.IntN(len(letters))]
	}
	core[1+s.IntN(len(core)-2)] = byte('0' + s.IntN(10))
	s.cores = append(s.cores, string(core))
	return string(core)
}

func (s *secrets) text() string {
	forms := []string{"%s", "Bearer %s", "two words %s", `it's "%s"`, `{"a": {"b": "%s"}}`, `a=1; b=%s`, `<%s>&\n`, "-%s", "me:%s@tcp(db)/x", "/x/%s"}
	return fmt.Sprintf(forms[s.IntN(len(forms))], s.word())
}

func (s *secrets) name() string {
	names := []string{"TOKEN", "Unforeseen", "CONFIG", "X", "DB_PASSWORD"}
	return names[s.IntN(len(names))]
}

func (s *secrets) header() string { return "X-" + s.name() + ": " + s.text() }

func (s *secrets) path() string {
	return "/a/" + s.word() + "?" + s.name() + "=" + url.QueryEscape(s.text())
}

func (s *secrets) settings() string {
	return shellquote.Join("MY_"+s.name()+"="+s.text(), "-ldflags=-X main.stamp="+s.word(), "--", "x", s.text(), "--"+s.name(), s.text(), "-y="+s.text())
}

func (s *secrets) command() string { return shellquote.Join("echo", s.text()) + " >&2" }

func quoteJSON(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}

func TestNoSecretGetsOut(t *testing.T) {
	t.Parallel()
	echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		dump, _ := httputil.DumpRequest(r, true)
		_, password, _ := r.BasicAuth()
		http.Error(w, "tattling "+password+" "+string(dump), http.StatusInternalServerError)
	}))
	t.Cleanup(echo.Close)
	dir := writeFiles(t, tattler)
	for seed := range uint64(20) {
		s := &secrets{Rand: rand.New(rand.NewPCG(seed, 0))}
		file := func(name, content string) string {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
			return name
		}
		address := func() string { return strings.Replace(echo.URL, "//", "//me:"+s.word()+"@", 1) + s.path() }
		textList := file("text", "POST "+address()+"\n"+s.header()+"\n@"+file("body", s.text())+"\nGET "+address())
		jsonList := file("json", fmt.Sprintf(`{"method":"POST","url":%q,"header":{"A":[%s]},"body":%q}`,
			address(), quoteJSON(s.text()), base64.StdEncoding.EncodeToString([]byte(s.text()))))
		// Those that say "tattling" must have come as far as quoting a child or a server.
		runs := [][]string{
			{"tattling", "load", "-n4", "-c2", "--log", "out/log", "-H", s.header(), "-kH" + s.header(), "-b", s.text(), "--expect-body=" + s.word(), address()},
			{"tattling", "load", "-n4", "-c2", "--log", "out/log", "-f", file("own", s.text()), "--targets", textList},
			{"tattling", "load", "-n4", "-c2", "--targets", jsonList},
			{"tattling", "http", "-c2", "--header=" + s.header(), "--debug", address(), address(), address()},
			{"regexp", "load", "--expect-body", "(" + s.text(), address()},
			{"template", "load", "--template", "-b", "{{" + s.word() + "}}", address()},
			{"--nats", "load", "--agents=1", "--nats", "nats://me:" + s.word() + "@" + strings.TrimPrefix(echo.URL, "http://") + "x", address()},
			{"variant", "bench", "--variant", "a=" + s.word()},
		}
		if seed == 0 { // these have to be built
			file("study.yaml", fmt.Sprintf(`{format: 1, question: q, variants: [{name: a, settings: %s}, {name: b}], server: {package: ., args: [%s], setup: %s},
				bench: [{name: Fails, args: [x, %s]}], http: [{name: H, path: %s, headers: {A: %s}, body: %s, connections: 2}]}`,
				quoteJSON(s.settings()), quoteJSON(s.text()), quoteJSON(s.command()), quoteJSON(s.text()), quoteJSON(s.path()), quoteJSON(s.text()), quoteJSON(s.text())))
			runs = append(runs, [][]string{
				{"tattling", "bench", "--variant", "a=" + s.settings(), "--variant", "b=" + s.settings(), "--", "x", s.text()},
				{"--prepare failed", "bench", "--by", "x", "--prepare", s.command() + "; false"},
				{"tattling", "http", "--server", ".", "-c2", "--variant", "a=" + s.settings(), "--variant", "b=", "--arg", s.text(), "--arg=-" + s.name() + "=" + s.text(),
					"--ready", "/ready?a=" + s.word(), "--setup", shellquote.Join("printf", "%s", s.header()), "-H", s.header(), "-b", s.text(), s.path()},
				{"--setup failed", "http", "--server", ".", "--setup", s.command() + "; false", "/a", "/b"},
				{"tattling", "study", "."},
			}...)
		}
		env := []string{"MY_API_TOKEN=" + s.text(), "MY_URL=postgres://me:" + s.word() + "@db/x"}
		for _, args := range runs {
			out := filepath.Join(dir, "out")
			cmd := twinlapCommand(t, append([]string{args[1], "--out", out}, args[2:]...)...)
			cmd.Dir, cmd.Env = dir, append(cmd.Env, env...)
			o := runCommand(t, cmd).wantCode(t, 1, 2)
			all := o.stdout + o.stderr
			if !strings.Contains(all, args[0]) {
				t.Errorf("%q does not say %q:\n%s", args[1:], args[0], all)
			}
			for _, format := range []string{"markdown", "csv"} {
				all += runTwinlap(t, dir, "report", out, "--format", format).stdout
			}
			names, _ := fs.Glob(os.DirFS(out), "*")
			for _, name := range names {
				data, _ := os.ReadFile(filepath.Join(out, name))
				all += string(data)
				if args[1] == "load" && strings.Contains(string(data), "tattling") {
					t.Errorf("%s holds a sample", name)
				}
			}
			for _, core := range s.cores {
				if at := strings.Index(all, core); at >= 0 {
					t.Errorf("seed %d: %q leaks: %s", seed, args[1:], all[max(0, at-100):at+len(core)])
				}
			}
			_ = os.RemoveAll(out)
		}
	}
}
