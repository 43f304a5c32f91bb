//go:build linux

// Commands times every command and format through the binary, on an input of
// the usual size and on one ten times as large, and prints the table of
// docs/performance.md. It exits with 1 if start-up takes 20 ms.
//
//	go run ./benchmarks/commands [-only REGEX]
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/twinlap/twinlap/internal/proc"
	"github.com/twinlap/twinlap/internal/report"
	"github.com/twinlap/twinlap/internal/report/reporttest"
	"github.com/twinlap/twinlap/internal/result"
)

const startUpTarget = 20 * time.Millisecond

// job is one row. prepare writes its input of size n into the working
// directory, and returns the arguments.
type job struct {
	name    string
	usual   int // zero if size means nothing to it
	prepare func(n int) string
}

func jobs(url string) []job {
	fixed := func(args string) func(int) string { return func(int) string { return args } }
	all := []job{
		{"`--version`", 0, fixed("--version")},
		{"`new`", 0, fixed("new fresh")},
		{"`doctor`", 0, fixed("doctor")},
		{"`study --list`, the starter", 0, fixed("study starter --list")},
		{"`bench --list`: benchmarks", 100, func(n int) string { return "bench --by v --list " + benchmarks(n) }},
		{"`bench` to its verdicts: pairs, one twice as slow", 3, func(n int) string { return "bench --by v " + benchmarks(2*n) }},
		{"`http --list`: paths", 10, func(n int) string { return "http --server ./starter --list" + lines(n, " /%d") }},
		{"`http` to its verdict: connections", 125, func(n int) string { return fmt.Sprint("http --server ./starter /plus /builder --margin 10% -c ", n) }},
		{"`exec` to its verdict: ms of sleep, against twice that", 20, func(n int) string {
			return fmt.Sprintf("exec 'sleep %g' 'sleep %g'", float64(n)/1000, float64(n)/500)
		}},
		{"`bench --gate`, nothing reached: packages", 3, func(n int) string { return "bench --base first --gate " + commits(n, 1) }},
		{"`bench --bisect`: commits", 10, func(n int) string { return "bench --bisect first.. " + commits(1, n) }},
		{"`bench --history`: commits", 10, func(n int) string { return "bench --history first.. " + commits(1, n) }},
		{"`run`: set-ups", 50, func(n int) string {
			write("twinlap.yaml", "format: 1\nruns:\n"+lines(n, "  run%d: {command: load, requests: 1, args: '"+url+"'}\n"))
			return "run run0"
		}},
		{"`load --journey -n 1000`: rows", 100_000, func(n int) string {
			journey := write("journey.hurl", strings.Repeat("GET "+url+"/{{id}}\nHTTP 200\n", 3))
			return "load -n 1000 --journey " + journey + " --rows " + write("rows.csv", "id,name\n"+lines(n, "%d,Ada\n"))
		}},
		{"`load -n 1000`: targets in a file", 10_000, func(n int) string {
			return "load -n 1000 --targets " + write("targets.txt", lines(n, "GET "+url+"/items/%d\nX-Kind: a\n\n"))
		}},
		{"`load -n 20000`: connections", 500, func(n int) string { return fmt.Sprint("load -n 20000 ", url, " -c ", n) }},
		{"`load -r 1000`: seconds", 1, func(n int) string { return fmt.Sprint("load -r 1000 ", url, " -d ", n) }},
		{"`load --log`: requests", 10_000, func(n int) string { return fmt.Sprint("load --log ", os.DevNull, " ", url, " -n ", n) }},
		{"`report`, html: an hour of load", 0, func(int) string { return "report --format html " + save(reporttest.Hour()) }},
		{"`report`, html: servers with profiles", 50, func(n int) string { return "report --format html " + save(reporttest.Heavy(n)) }},
	}
	for _, format := range report.Formats() {
		all = append(all, job{"`report`, " + format + ": comparisons", 500, func(n int) string {
			return "report --format " + format + " " + save(reporttest.Suite(n))
		}})
	}
	return all
}

func main() {
	only := regexp.MustCompile("")
	flag.TextVar(only, "only", only, "time the rows whose names match `REGEX`")
	flag.Parse()

	dir, _, err := proc.TempDir("", "twinlap-commands-")
	check(err)
	twinlap := filepath.Join(dir, "twinlap")
	must(proc.Run(context.Background(), exec.Command("go", "build", "-o", twinlap, "github.com/twinlap/twinlap")))
	check(os.Chdir(dir))
	write("go.mod", "module timed\n\ngo 1.26\n")
	measure(twinlap, "new starter")
	check(os.Remove("starter/go.mod"))

	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	go func() { check(http.Serve(listener, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))) }()

	var startUp time.Duration
	fmt.Println("| command: what grows | size | time | output | ten times | time | output |\n| --- | --: | --: | --: | --: | --: | --: |")
	for _, j := range jobs("http://" + listener.Addr().String()) {
		if !only.MatchString(j.name) {
			continue
		}
		row := "| " + j.name
		for _, n := range slices.Compact([]int{j.usual, 10 * j.usual}) {
			args := j.prepare(n)
			took, printed := median(twinlap, args)
			row += fmt.Sprintf(" | %s | %s | %s", strings.TrimPrefix(report.Count(int64(n)), "0"), report.Seconds(took.Seconds()), report.Bytes(float64(printed)))
			if args == "--version" {
				startUp = took
			}
		}
		fmt.Println(row + " |")
	}
	proc.Shutdown()
	if startUp >= startUpTarget {
		check(fmt.Errorf("start-up took %v", startUp))
	}
}

// median repeats a command while that is cheap. The first of several runs
// fills Go's build cache, and does not count.
func median(twinlap, args string) (time.Duration, int) {
	var times []time.Duration
	printed := 0
	for start := time.Now(); len(times) < 10 && time.Since(start) < 3*time.Second; {
		check(os.RemoveAll("fresh")) // what "new" made last time
		began := time.Now()
		printed = measure(twinlap, args)
		times = append(times, time.Since(began))
	}
	times = times[min(1, len(times)-1):]
	slices.Sort(times)
	return times[len(times)/2], printed
}

func measure(twinlap, args string) (printed int) {
	return len(must(proc.Run(context.Background(), exec.Command(twinlap, must(shellquote.Split(args))...))))
}

// benchmarks writes a package of n benchmarks, in pairs.
func benchmarks(n int) string {
	dir := fmt.Sprint("./pairs", n)
	check(os.MkdirAll(dir, 0o700))
	write(dir+"/pairs_test.go", `package pairs

import ("hash/adler32"; "testing")

func pair(b *testing.B) {
	b.Run("v=a", func(b *testing.B) { for data := make([]byte, 1000); b.Loop(); { adler32.Checksum(data) } })
	b.Run("v=b", func(b *testing.B) { for data := make([]byte, 2000); b.Loop(); { adler32.Checksum(data) } })
}
`+lines(n/2, "func Benchmark%d(b *testing.B) { pair(b) }\n"))
	return dir
}

// commits makes the working directory a repository with n commits after the tag "first", and
// returns the pattern of its packages. Of several commits, the one in the middle doubles a cost.
func commits(packages, n int) string {
	check(os.RemoveAll(".git"))
	check(os.RemoveAll("work"))
	git := func(line string) {
		must(proc.Run(context.Background(), proc.Shell("git -c user.name=t -c user.email=t@example.com "+line)))
	}
	git("init -q")
	write(".gitignore", "/*\n!/work\n!/go.mod\n")
	for commit := range n + 1 {
		size := 1000
		if n > 1 && commit > n/2 {
			size *= 2
		}
		for i := range packages {
			dir := fmt.Sprint("work/p", i)
			check(os.MkdirAll(dir, 0o700))
			write(dir+"/p.go", fmt.Sprintf("package p\n\nconst size = %d\n\nfunc Unused() int { return %d }\n", size, commit))
			write(dir+"/p_test.go", `package p

import ("hash/adler32"; "testing")

func BenchmarkSum(b *testing.B) { for data := make([]byte, size); b.Loop(); { adler32.Checksum(data) } }
`)
		}
		git("add -A")
		git("commit -qm edit")
		if commit == 0 {
			git("tag first")
		}
	}
	return "timed/work/..."
}

func lines(n int, format string) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

func save(run *result.Run) string { return write("run.json", string(must(json.Marshal(run)))) }

func write(name, text string) string {
	check(os.WriteFile(name, []byte(text), 0o600))
	return name
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "commands:", err)
		os.Exit(1)
	}
}
