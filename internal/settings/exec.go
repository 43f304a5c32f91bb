package settings

import (
	"cmp"

	"github.com/twinlap/twinlap/internal/execbench"
)

// Exec is the settings of "exec".
type Exec struct {
	set     *Set
	spec    execbench.Spec
	limits  Limits
	bisect  Range
	history History
}

// NewExec declares the flags of "exec" in s.
func NewExec(s *Set) Subject {
	e := &Exec{set: s}
	s.StringVar(&e.spec.Package, "build", "", "build this main `PACKAGE` for each side; {bin} is the binary")
	s.mark(name, "build")
	declareSource(s, &e.spec.Source)
	declareBisect(s, &e.bisect)
	e.history.declare(s)
	declareProvision(s, &e.spec.Provision)
	e.limits.Declare(s)
	return e
}

// Part implements Subject. Each argument is a command.
func (e *Exec) Part() (Part, error) {
	spec := e.spec
	spec.Commands, spec.Source.Dir = e.set.Words, e.set.Dir
	conflict := cmp.Or(e.bisect.into(&spec.Source), e.history.into(e.set, &spec.Source))
	return Part{Exec: &spec, Limits: e.limits, Bisect: e.bisect, History: e.history, Locate: e.set.Locate}, cmp.Or(conflict, spec.Check())
}
