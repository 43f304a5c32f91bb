package settings

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/twinlap/twinlap/internal/load"
	"github.com/twinlap/twinlap/internal/load/targets"
	"github.com/twinlap/twinlap/internal/usage"
)

// targetList is what goes with --targets.
type targetList struct {
	hosts []string
	// leftOut holds warnings about the requests that were dropped from the list.
	leftOut []string
}

func (r *request) declareTargets(s *Set) {
	s.PathVar(&r.targetsFile, "targets", "", "read requests from a `FILE` of URLs or curl commands, a .http file, a HAR or a list of vegeta's; - is standard input")
	s.StringArrayVar(&r.list.hosts, "target-host", nil, "of those, load only the requests to this `HOST`, or to all (repeatable; default for a HAR: its page's own)")
	s.mark(url, "target-host")
}

// readTargets gives p the targets of --targets, if any, and the switches that they ask for.
func (r *request) readTargets(p *load.Plan) (err error) {
	source := targets.Source{
		Name: "standard input", Hosts: r.list.hosts, Variables: p.Inputs.Vars,
		Switches: targets.Switches{Insecure: p.TLS.Insecure, HTTP2: p.HTTP2, Templates: p.Templates},
	}
	in := os.Stdin
	switch {
	case r.targetsFile == "" && len(r.list.hosts) > 0:
		return usage.Errorf("--target-host chooses among the requests of --targets; to send another Host, give -H 'Host: NAME'")
	case r.targetsFile == "":
		return nil
	case r.targetsFile != "-":
		if in, err = os.Open(r.targetsFile); err != nil {
			return usage.Errorf("--targets: %w", err)
		}
		defer in.Close()
		source.Name, source.Dir = r.targetsFile, filepath.Dir(r.targetsFile)
	}
	list, err := source.Read(in)
	if err != nil {
		return err
	}
	for i, t := range list.Targets {
		if t.Method != "" && r.method != "" {
			return usage.Errorf("each target names its own method: leave out --method")
		}
		if list.Targets[i].Method = cmp.Or(t.Method, r.method, "GET"); t.Body == nil {
			list.Targets[i].Body = r.content
		}
	}
	p.Targets, r.list.leftOut = list.Targets, list.LeftOut
	p.TLS.Insecure, p.HTTP2, p.Templates = list.Insecure, list.HTTP2, list.Templates
	*p = p.Overruled()
	return nil
}

// LeftOut says which requests of --targets are not sent. Call Measurement first.
func (l *Load) LeftOut() []string { return l.request.list.leftOut }
