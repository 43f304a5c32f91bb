package settings

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/twinlap/twinlap/internal/redact"
	"github.com/twinlap/twinlap/internal/usage"
)

// ProjectFile holds a team's set-ups.
const ProjectFile = "twinlap.yaml"

// SetUp is one of the runs in a project file.
type SetUp struct {
	Name, Command string
	keys          *Mapping
}

// ReadProject reads the nearest project file, here or above. commands are those that a run may have.
func ReadProject(commands []string) (path string, runs []SetUp, err error) {
	if path, err = findProject(); err != nil {
		return "", nil, err
	}
	top, err := ReadFile(path)
	if err != nil {
		return "", nil, err
	}
	all := top.Take("runs")
	top.Done()
	for name, value := range all.Pairs() {
		keys := value.Mapping()
		command := keys.Take("command")
		run := SetUp{Name: name, Command: strings.ToLower(command.Text()), keys: keys}
		if !command.Given() {
			value.Errorf("%s needs a command: %s", name, strings.Join(commands, ", "))
		} else if !slices.Contains(commands, run.Command) {
			command.Errorf("a run cannot be %q; %s", run.Command, usage.Suggest(run.Command, commands))
		}
		runs = append(runs, run)
	}
	if len(runs) == 0 {
		top.Errorf("there are no runs; write them under 'runs:', each as 'NAME: {command: bench, base: main}'")
	}
	return path, runs, top.Err()
}

func findProject() (string, error) {
	dir, err := os.Getwd()
	for up := "."; err == nil; up, dir = filepath.Join(up, ".."), filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(up, ProjectFile)); !errors.Is(err, os.ErrNotExist) {
			return filepath.Join(up, ProjectFile), nil
		}
		if dir == filepath.Dir(dir) {
			err = usage.Errorf("there is no %s here or above; write one that begins with 'format: 1' and 'runs:', as docs/run.md shows", ProjectFile)
		}
	}
	return "", err
}

// Fill sets the flags and arguments of s that the command line has not set.
func (r SetUp) Fill(s *Set) error {
	s.command = []string{"run", r.Name}
	var words []string
	for _, item := range r.keys.Take("args").OneOrMore() {
		words = append(words, expand(item))
	}
	if dash := slices.Index(words, "--"); dash >= 0 && s.Name() == "bench" {
		if s.PassedOn == nil {
			s.PassedOn = words[dash+1:]
		}
		words = words[:dash]
	}
	if len(s.Words) == 0 {
		s.Words = words
	}
	// Each pair sets the same thing, so either flag on the command line overrules both keys.
	var overruled []string
	for _, pair := range [][]string{{"format", "json"}, {"body", "body-file"}} {
		if slices.ContainsFunc(pair, s.Changed) {
			overruled = append(overruled, pair...)
		}
	}
	s.FillAll(r.keys, expand, overruled...)
	return r.keys.Err()
}

var variable = regexp.MustCompile(`\$?\$\{([A-Za-z_]\w*)\}`)

// expand fills in ${NAME}. $${NAME} stays as ${NAME}, for a shell.
func expand(n Node) string {
	return variable.ReplaceAllStringFunc(n.Text(), func(mark string) string {
		if strings.HasPrefix(mark, "$$") {
			return mark[1:]
		}
		name := variable.FindStringSubmatch(mark)[1]
		value, set := os.LookupEnv(name)
		if !set {
			n.Errorf("%s is not set in the environment; set it, or write $%s to leave it to a shell", name, mark)
		}
		redact.FromEnvironment(name, value)
		return value
	})
}
