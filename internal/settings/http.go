package settings

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/twinlap/twinlap/internal/httpbench"
	"github.com/twinlap/twinlap/internal/load"
	"github.com/twinlap/twinlap/internal/load/targets"
	"github.com/twinlap/twinlap/internal/redact"
	"github.com/twinlap/twinlap/internal/usage"
)

// ServerFlags say how a server is started, and mean nothing for one that already runs.
var ServerFlags = []string{"arg", "data", "before", "postgres", "postgres-init", "ready", "setup", "start-timeout", "server-cpus"}

// HTTP is the settings of "http".
type HTTP struct {
	set     *Set
	spec    httpbench.Spec // the fields that flags set directly
	limits  Limits
	bisect  Range
	history History
	debug   []string
	request request
}

// NewHTTP declares the flags of "http" in s.
func NewHTTP(s *Set) Subject {
	h := &HTTP{set: s}
	server := &h.spec.Server
	s.StringVar(&server.Package, "server", "", "build and start this main `PACKAGE`, with a free port in $PORT")
	s.mark(name, "server")
	s.StringArrayVar(&server.Commands, "server-command", nil, "start any program with this shell `LINE`, with a free port in $PORT and {port}; repeat it for variants")
	s.mark(command, "server-command")
	declareSource(s, &h.spec.Source)
	declareBisect(s, &h.bisect)
	h.history.declare(s)
	s.StringArrayVar(&server.Args, "arg", nil, "a `WORD` of the server's arguments; {port} and {dir} are filled in (repeatable)")
	s.mark(arguments, "arg")
	s.PathVar(&server.Data, "data", "", "copy this `DIR` afresh for every server process; {dir} is the copy")
	declareProvision(s, &server.Provision)
	s.StringVar(&server.Ready, "ready", "", "wait for a 2xx at this `PATH` (default: until the port accepts)")
	s.StringVar(&server.Setup, "setup", "", "run this `COMMAND` once a server is ready at $URL; header lines that it prints are sent")
	s.Var(seconds(&server.StartTimeout, 0), "start-timeout", "how long a server may take to be ready (default "+httpbench.DefaultStartTimeout.String()+")")
	s.Var(count(&server.CPUs, 0), "server-cpus", "give the server `N` cores and the generator the rest (default: two thirds, if that is 2 or more)")
	s.StringArrayVar(&h.debug, "debug", nil, "where running servers have vars and pprof: one path, such as /debug, or a `URL` for each")
	s.mark(url, "ready", "debug")
	h.request.declare(s)
	s.BoolVar(&h.spec.AnySize, "any-size", false, "accept a variant whose bodies are much smaller than the baseline's, or of another Content-Type")
	s.Var(seconds(&h.spec.Slice, 0), "slice", "overrule how long each turn of load lasts; from 500ms, one server runs at a time")
	s.Var(seconds(&h.spec.Warmup, 0), "warmup", "overrule how long each server is loaded before it is measured")
	h.limits.Declare(s)
	return h
}

// Part implements Subject. Each argument is one of the spec's Variants.
func (h *HTTP) Part() (part Part, err error) {
	spec, args := h.spec, h.set.Words
	spec.Source.Dir = h.set.Dir
	part = Part{HTTP: &spec, Limits: h.limits, Bisect: h.bisect, History: h.history, Locate: h.set.Locate}
	if err := cmp.Or(h.check(args), h.bisect.into(&spec.Source), h.history.into(h.set, &spec.Source)); err != nil {
		return part, err
	}
	if spec.Load, err = h.request.plan(); err != nil {
		return part, err
	}
	spec.Call, part.Warnings = h.request.call.Call, h.request.list.leftOut
	if len(args) == 0 && spec.Server.Started() {
		args = []string{"/"}
	}
	for i, arg := range args {
		v := httpbench.Variant{Name: redact.URL(arg), Targets: []load.Target{h.request.target(arg)}}
		if spec.Call.Given() && arg == "/" {
			v.Name = spec.Call.Name()
		}
		if file := h.request.listFile(); file != "" {
			// Each argument is then what the targets' paths are appended to.
			moved, err := spec.Load.At(arg)
			if err != nil {
				return part, err
			}
			if v.Targets = moved.Targets; len(args) == 1 {
				v.Name = filepath.Base(file)
			}
		}
		if len(h.debug) > 0 {
			if v.Debug, err = debugURL(arg, h.debug[i%len(h.debug)]); err != nil {
				return part, err
			}
		}
		spec.Variants = append(spec.Variants, v)
	}
	return part, spec.CheckRequests()
}

func (h *HTTP) check(args []string) error {
	started := h.spec.Server.Started()
	for _, flag := range ServerFlags {
		if !started && h.set.Changed(flag) {
			return usage.Errorf("--%s needs --server, the main package to build and start, or --server-command", flag)
		}
	}
	for _, arg := range args {
		switch isPath := strings.HasPrefix(arg, "/"); {
		case started && !isPath:
			return usage.Errorf("%s is not a path; twinlap picks the address of a server that it starts, so give paths such as /users", redact.URL(arg))
		case !started && isPath:
			return usage.Errorf("%s is a path; give --server, the main package that serves it, or a full URL", redact.URL(arg))
		}
	}
	switch n := len(h.debug); {
	case started && n > 0:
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
