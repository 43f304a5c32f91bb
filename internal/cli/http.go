package cli

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/twinlap/twinlap/internal/httpbench"
	"github.com/twinlap/twinlap/internal/load"
	"github.com/twinlap/twinlap/internal/load/targets"
	"github.com/twinlap/twinlap/internal/redact"
	"github.com/twinlap/twinlap/internal/study"
	"github.com/twinlap/twinlap/internal/usage"
)

// serverOnlyFlags mean nothing for servers that already run.
var serverOnlyFlags = []string{"arg", "data", "ready", "setup", "start-timeout", "server-cpus"}

// httpFlags are the flags of "http".
type httpFlags struct {
	spec    httpbench.Spec // the fields that flags set directly
	debug   []string
	source  sourceFlags
	request requestFlags
	shared  compareFlags
}

func newHTTP() *cobra.Command {
	var f httpFlags
	cmd := &cobra.Command{
		Use:   "http URL|PATH ...",
		Short: "Compare HTTP servers under load, unmodified",
		Long: `Compare HTTP servers under load, unmodified.

The variants are URLs of servers that already run; paths of one --server, which
twinlap builds and starts; or a --server across revisions (--base) or settings
(--variant), where each path is a case. The first is the baseline. The verdict is
about throughput or, with --rate, about the 99th percentile of latency.`,
		Example: `  twinlap http --server ./cmd/api --base main /users /orders
  twinlap http --server . /v1/users /v2/users --explain
  twinlap http --server . --variant stock= --variant lazy=GOGC=400 --rate 2000 /
  twinlap http --server . --arg=-listen=127.0.0.1:{port} --arg=-db={dir}/app.db --data testdata --base main /
  twinlap http http://localhost:8080/ http://localhost:8081/`,
		RunE: func(cmd *cobra.Command, args []string) error {
			spec, err := f.read(cmd, args)
			if err != nil {
				return err
			}
			return f.shared.run(cmd, []study.Study{{HTTP: []httpbench.Spec{spec}}})
		},
	}
	flags, server := cmd.Flags(), &f.spec.Server
	flags.SortFlags = false
	flags.StringVar(&server.Package, "server", "", "build and start this main `PACKAGE`, with a free port in $PORT")
	f.source.register(cmd)
	flags.StringArrayVar(&server.Args, "arg", nil, "a `WORD` of the server's arguments; {port} and {dir} are filled in (repeatable)")
	flags.StringVar(&server.Data, "data", "", "copy this `DIR` afresh for every server process; {dir} is the copy")
	flags.StringVar(&server.Ready, "ready", "", "wait for a 2xx at this `PATH` (default: until the port accepts)")
	flags.StringVar(&server.Setup, "setup", "", "run this `COMMAND` once a server is ready at $URL; header lines that it prints are sent")
	flags.Var((*secondsValue)(&server.StartTimeout), "start-timeout", "how long a server may take to be ready (default "+httpbench.DefaultStartTimeout.String()+")")
	flags.IntVar(&server.CPUs, "server-cpus", 0, "give the server `N` cores and the generator the rest (default: two thirds, if that is 2 or more)")
	flags.StringArrayVar(&f.debug, "debug", nil, "where running servers have vars and pprof: one path, such as /debug, or a `URL` for each")
	f.request.register(cmd)
	f.shared.register(cmd, false)
	flags.BoolVar(&f.spec.AnySize, "any-size", false, "accept a variant whose bodies are much smaller than the baseline's, or of another Content-Type")
	flags.Var((*secondsValue)(&f.spec.Slice), "slice", "overrule how long each turn of load lasts; from 500ms, one server runs at a time")
	flags.Var((*secondsValue)(&f.spec.Warmup), "warmup", "overrule how long each server is loaded before it is measured")
	return cmd
}

func (f *httpFlags) read(cmd *cobra.Command, args []string) (spec httpbench.Spec, err error) {
	spec = f.spec
	if err := f.check(cmd, args); err != nil {
		return spec, err
	}
	if spec.Source, err = f.source.selection(); err != nil {
		return spec, err
	}
	if spec.Load, err = f.request.plan(cmd); err != nil {
		return spec, err
	}
	if len(args) == 0 && spec.Server.Package != "" {
		args = []string{"/"}
	}
	for i, arg := range args {
		v := httpbench.Variant{Name: redact.URL(arg), Targets: []load.Target{f.request.target(arg)}}
		if file := f.request.targetsFile; file != "" {
			// Each argument is then what the targets' paths are appended to.
			moved, err := spec.Load.At(arg)
			if err != nil {
				return spec, err
			}
			v.Targets = moved.Targets
			if len(args) == 1 {
				v.Name = filepath.Base(file)
			}
		}
		if len(f.debug) > 0 {
			if v.Debug, err = debugURL(arg, f.debug[i%len(f.debug)]); err != nil {
				return spec, err
			}
		}
		spec.Variants = append(spec.Variants, v)
	}
	return spec, nil
}

func (f *httpFlags) check(cmd *cobra.Command, args []string) error {
	built := f.spec.Server.Package != ""
	for _, name := range serverOnlyFlags {
		if !built && cmd.Flags().Changed(name) {
			return usage.Errorf("--%s needs --server, the main package to build and start", name)
		}
	}
	for _, arg := range args {
		switch isPath := strings.HasPrefix(arg, "/"); {
		case built && !isPath:
			return usage.Errorf("%s is not a path; with --server, twinlap picks the address, so give paths such as /users", redact.URL(arg))
		case !built && isPath:
			return usage.Errorf("%s is a path; give --server, the main package that serves it, or a full URL", redact.URL(arg))
		case built:
			if err := targets.CheckPath(arg); err != nil {
				return err
			}
		}
	}
	switch n := len(f.debug); {
	case f.spec.Server.CPUs < 0:
		return usage.Errorf("--server-cpus must be 1 or more")
	case built && n > 0:
		return usage.Errorf("--debug is for servers that already run; twinlap sees inside a --server without it")
	case n > 1 && n != len(args):
		return usage.Errorf("give --debug once, or once for each of the %d URLs", len(args))
	}
	return nil
}

// debugURL is the folder that holds the vars and pprof pages of the server at
// target. Users may point to that folder, to either page, or to the host alone.
func debugURL(target, debug string) (string, error) {
	path := ""
	if strings.HasPrefix(debug, "/") {
		debug, path = target, debug
	}
	u, err := targets.ParseURL(debug)
	if err != nil {
		return "", err
	}
	origin := "http://"
	if u.TLS {
		origin = "https://"
	}
	if u.User != nil {
		origin += u.User.String() + "@"
	}
	path = strings.TrimSuffix(cmp.Or(path, u.Path), "/")
	return origin + u.Host + strings.TrimSuffix(strings.TrimSuffix(cmp.Or(path, "/debug"), "/vars"), "/pprof"), nil
}
