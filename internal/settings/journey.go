package settings

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/twinlap/twinlap/internal/load"
	"github.com/twinlap/twinlap/internal/load/journey"
	"github.com/twinlap/twinlap/internal/load/targets"
	"github.com/twinlap/twinlap/internal/load/template"
	"github.com/twinlap/twinlap/internal/usage"
)

// journeyFlags name a journey, and the values that it or a templated request takes.
type journeyFlags struct {
	journeyFile, rowsFile string
	vars                  []namedValue
}

type namedValue struct{ name, value string }

func (j *journeyFlags) declare(s *Set) {
	s.PathVar(&j.journeyFile, "journey", "", "each connection is a user who walks the steps of this Hurl `FILE`; -n and --rate count journeys")
	s.PathVar(&j.rowsFile, "rows", "", "each journey or request takes the next row of this CSV `FILE`, whose columns are {{names}}")
	s.Var(many(&j.vars, func(text string) (namedValue, error) {
		name, value, ok := strings.Cut(text, "=")
		if !ok || !template.IsName(name) || !utf8.ValidString(value) {
			return namedValue{}, errors.New("write NAME=VALUE, with only letters, digits, - and _ in the name")
		}
		return namedValue{name, value}, nil
	}), "var", "one more {{name}}, written `NAME=VALUE` (repeatable)")
	s.mark(arguments, "var")
}

// inputs reads the rows.
func (j *journeyFlags) inputs() (in template.Inputs, err error) {
	if j.vars != nil {
		in.Vars = map[string]string{}
	}
	for _, v := range j.vars {
		if earlier, ok := in.Vars[v.name]; ok && earlier != v.value {
			return in, usage.Errorf("--var %s is given twice; drop one of them", v.name)
		}
		in.Vars[v.name] = v.value
	}
	if j.rowsFile == "" {
		return in, nil
	}
	text, err := targets.ReadText(j.rowsFile)
	if err != nil {
		return in, fmt.Errorf("--rows: %w", err)
	}
	in.Columns, in.Rows, err = template.ReadCSV(j.rowsFile, string(text))
	return in, err
}

// into adds the values to a plan, and the journey with its targets if there is one.
func (j *journeyFlags) into(p load.Plan) (_ load.Plan, err error) {
	if p.Inputs, err = j.inputs(); err != nil {
		return p, err
	}
	if p.Templates = p.Templates || j.rowsFile != "" || len(j.vars) > 0; j.journeyFile == "" {
		return p, nil
	}
	text, err := targets.ReadText(j.journeyFile)
	if err != nil {
		return p, fmt.Errorf("--journey: %w", err)
	}
	file, script, err := journey.Read(filepath.Base(j.journeyFile), string(text), p.Inputs, func(name string) ([]byte, error) {
		// As in Hurl, so that someone else's journey cannot upload any file that it likes.
		if !filepath.IsLocal(name) {
			return nil, errors.New("a journey may only read files in its own folder, or below it: move the file there")
		}
		return targets.ReadFile(filepath.Join(filepath.Dir(j.journeyFile), name))
	})
	if err != nil {
		return p, err
	}
	return p.WithJourney(file, script), nil
}
