//go:build linux

// Peers measures twinlap load beside other load generators, and prints the
// tables of docs/performance.md. It exits with 1 if twinlap misses a target.
//
//	go run ./benchmarks/peers [-only REGEX] [-tools REGEX] [-rounds N]
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"

	"github.com/twinlap/twinlap/internal/proc"
)

// bench is one run of the program.
type bench struct {
	dir, self, twinlap string
	// The generator has one core and the server another.
	generatorCPU, serverCPU int
	rounds                  int
	only                    *regexp.Regexp
	tools                   []tool
	verdicts                [][]string
	missed                  bool
}

func main() {
	var err error
	switch {
	case len(os.Args) == 4 && os.Args[1] == "serve":
		err = serve(os.Args[2], os.Args[3])
	case len(os.Args) == 5 && os.Args[1] == "bare":
		err = bare(os.Args[2], os.Args[3], os.Args[4])
	default:
		err = run()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "peers:", err)
		os.Exit(1)
	}
}

func run() error {
	defer proc.Shutdown()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	b, chosen := &bench{only: regexp.MustCompile("")}, regexp.MustCompile("")
	flag.TextVar(b.only, "only", b.only, "run the cases whose names match `REGEX`, such as '^125|open|memory'")
	flag.TextVar(chosen, "tools", chosen, "run the peers whose names match `REGEX`")
	flag.IntVar(&b.rounds, "rounds", 20, "turns for each tool in a closed-loop case")
	flag.StringVar(&b.twinlap, "twinlap", "", "measure this `BINARY` (default: build one)")
	earlier := flag.String("earlier", "", "in the closed loop, add this `BINARY` of another twinlap as a peer")
	flag.Parse()
	if err := b.setUp(ctx, chosen); err != nil {
		return err
	}
	if *earlier != "" {
		b.tools = append(b.tools, tool{name: "earlier twinlap", command: func(b *bench, w workload, url string) []string {
			return append([]string{*earlier}, twinlapCommand(b, w, url)[1:]...)
		}})
	}
	for _, part := range []func(context.Context) error{b.closedLoop, b.grpc, b.openLoop, b.memory, b.journeys, b.journeyMemory, b.fleet} {
		if err := part(ctx); err != nil {
			return err
		}
	}
	table("Targets", []string{"target", "measured", ""}, b.verdicts)
	if b.missed {
		return errors.New("a target was missed")
	}
	return nil
}

func (b *bench) setUp(ctx context.Context, chosen *regexp.Regexp) (err error) {
	cpus := proc.CPUs()
	if len(cpus) < 2 || b.rounds < 2 {
		return errors.New("two cores and two rounds are needed")
	}
	b.generatorCPU, b.serverCPU = cpus[0], cpus[len(cpus)-1]
	for _, t := range tools {
		if t.name != "twinlap" && !chosen.MatchString(t.name) {
			continue
		}
		if installed(t) {
			b.tools = append(b.tools, t)
		}
	}
	if b.self, err = os.Executable(); err != nil {
		return err
	}
	if b.dir, _, err = proc.TempDir("", "twinlap-peers-"); err != nil || b.twinlap != "" {
		return err
	}
	b.twinlap = filepath.Join(b.dir, "twinlap")
	_, err = proc.Run(ctx, exec.Command("go", "build", "-o", b.twinlap, "github.com/twinlap/twinlap"))
	return err
}

// installed reports whether a tool is on PATH, and prints how to install it if not.
func installed(t tool) bool {
	if _, err := exec.LookPath(t.name); err != nil && t.install != "" {
		fmt.Fprintf(os.Stderr, "%s is not on PATH and is left out; install it with: %s\n", t.name, t.install)
		return false
	}
	return true
}

// pinned confines a command to one core from its start, so that it sizes its threads to suit.
func (b *bench) pinned(cpu int, args []string) *exec.Cmd {
	cmd := exec.Command("taskset", append([]string{"-c", strconv.Itoa(cpu)}, args...)...)
	cmd.Env = append(os.Environ(), "XDG_CACHE_HOME="+b.dir)
	return cmd
}

// file writes a script or list for a peer. A failure shows as that peer's error.
func (b *bench) file(text string) string {
	f, err := os.CreateTemp(b.dir, "")
	if err != nil {
		return err.Error()
	}
	defer f.Close()
	_, _ = f.WriteString(text)
	return f.Name()
}

func (b *bench) judge(target, measured string, met bool) {
	verdict := "met"
	if !met {
		verdict, b.missed = "**missed**", true
	}
	b.verdicts = append(b.verdicts, []string{target, measured, verdict})
}

func table(title string, head []string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	fmt.Printf("%s\n\n| %s |\n|%s\n", title, strings.Join(head, " | "), strings.Repeat(" --- |", len(head)))
	for _, row := range rows {
		fmt.Printf("| %s |\n", strings.Join(row, " | "))
	}
	fmt.Println()
}
