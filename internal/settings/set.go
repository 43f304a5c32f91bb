// Package settings declares each setting once, as a flag. A command line, an entry
// of a study and a run in twinlap.yaml all fill a Set, and are checked alike.
package settings

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/spf13/pflag"

	"github.com/twinlap/twinlap/internal/usage"
)

// Set is the flags of one command, and what they were given.
type Set struct {
	*pflag.FlagSet
	// Dir is the folder of the code that is measured.
	Dir string
	// Words are the arguments, and PassedOn those after "--".
	Words, PassedOn []string

	given []given
	// origin is the file and line of the whole set-up, if it is in a file. command is
	// how the user asked for it.
	origin  string
	command []string
}

// given is a flag with every value that it got. origin is empty on the command line.
type given struct {
	*pflag.Flag
	values []string
	origin string
}

// NewSet returns a set without flags, for the named command.
func NewSet(command string) *Set {
	s := &Set{FlagSet: pflag.NewFlagSet(command, pflag.ContinueOnError), Dir: ".", command: []string{command}}
	s.SortFlags = false
	return s
}

// note records a flag's value, and refuses a different second one unless the flag repeats.
func (s *Set) note(flag *pflag.Flag, value, origin string) error {
	at := slices.IndexFunc(s.given, func(g given) bool { return g.Flag == flag })
	_, repeats := flag.Value.(pflag.SliceValue)
	switch {
	case at < 0:
		s.given = append(s.given, given{flag, []string{value}, origin})
	case repeats:
		s.given[at].values = append(s.given[at].values, value)
	case s.given[at].values[0] != value:
		return usage.Errorf("--%s takes one value, and is given twice; drop one of them", flag.Name)
	}
	return nil
}

// Record notes the raw values of a command line that has already been parsed. pflag keeps
// only the converted values, so the words are parsed again.
func (s *Set) Record(words []string) error {
	err := s.ParseAll(words, func(flag *pflag.Flag, value string) error { return s.note(flag, value, "") })
	if s.Words = s.Args(); s.ArgsLenAtDash() >= 0 && s.Name() == "bench" {
		s.Words, s.PassedOn = s.Words[:s.ArgsLenAtDash()], s.Words[s.ArgsLenAtDash():]
	}
	return err
}

// Fill sets the flag of that name from a file, unless it is set already. A list repeats it.
func (s *Set) Fill(name string, value Node, expand func(Node) string) {
	flag := s.Lookup(name)
	if flag.Changed {
		return
	}
	items := []Node{value}
	if _, repeats := flag.Value.(pflag.SliceValue); repeats {
		items = value.OneOrMore()
	}
	for _, item := range items {
		text := expand(item)
		if savedAs(flag) == path && text != "-" {
			text = item.Path(text)
		}
		err := s.Set(name, text)
		// pflag's own words would quote the value, and name a flag where there is a key.
		if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
			err = fmt.Errorf("%s: %w", value.key, explained(flag, invalid.Unwrap()))
		}
		item.Check(errors.Join(err, s.note(flag, text, item.Place())))
	}
}

func explained(flag *pflag.Flag, err error) error {
	switch flag.Value.Type() {
	case "bool":
		return errors.New("write true or false")
	case "int", "int64", "intSlice":
		return errors.New("write a whole number")
	}
	return err
}

// FillAll fills in the keys of a mapping that nobody has taken, but for those of skip.
func (s *Set) FillAll(m *Mapping, expand func(Node) string, skip ...string) {
	s.origin, s.Dir = m.Place(), m.Path(".")
	s.VisitAll(func(flag *pflag.Flag) {
		if value := m.Take(flag.Name); value.Given() && !slices.Contains(skip, flag.Name) {
			s.Fill(flag.Name, value, expand)
		}
	})
	m.Done()
}

var flagName = regexp.MustCompile(`--[a-z][a-z0-9-]*`)

// Locate prefixes a usage error with a file and line, if the settings came from a file:
// those of the first flag that the message names, or else those of the whole set-up.
func (s *Set) Locate(err error) error {
	if s.origin == "" || !usage.Is(err) {
		return err
	}
	for _, name := range flagName.FindAllString(err.Error(), -1) {
		for _, g := range s.given {
			switch {
			case "--"+g.Name != name:
			case g.origin == "":
				return err
			default:
				return fmt.Errorf("%s: %w", g.origin, err)
			}
		}
	}
	return fmt.Errorf("%s: %w", s.origin, err)
}

// inDir resolves a relative path against dir.
func inDir(dir, path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}
