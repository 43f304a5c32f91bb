package settings

import (
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/twinlap/twinlap/internal/build"
	"github.com/twinlap/twinlap/internal/load/targets"
	"github.com/twinlap/twinlap/internal/redact"
)

// kind says how a flag's values are saved. Without one, they are hidden unless they look harmless.
type kind string

const (
	// name is saved as it is: an identifier or a limit, which reports have to show.
	name kind = "name"
	// path is saved as it is. In a YAML file, it is relative to that file.
	path      kind = "path"
	url       kind = "url"
	urls      kind = "urls"
	opaque    kind = "opaque"
	arguments kind = "arguments"
	command   kind = "command"
	header    kind = "header"
	variant   kind = "variant"

	kindKey = "saved as"
)

func (s *Set) mark(k kind, flags ...string) {
	for _, flag := range flags {
		if err := s.SetAnnotation(flag, kindKey, []string{string(k)}); err != nil {
			panic(err)
		}
	}
}

// PathVar declares a flag that names a file or folder.
func (s *Set) PathVar(target *string, flag, short, usage string) {
	s.StringVarP(target, flag, short, "", usage)
	s.mark(path, flag)
}

func savedAs(flag *pflag.Flag) kind { return kind(strings.Join(flag.Annotations[kindKey], "")) }

// Saved returns the settings as a command line, with secrets hidden.
func (s *Set) Saved() []string {
	words := s.Words
	switch s.Name() {
	case "bench", "study":
	case "load", "http":
		words = each(words, redact.URL)
	case "exec":
		words = each(words, redact.Command)
	default:
		words = redact.Args(words)
	}
	return slices.Concat([]string{s.Name()}, s.savedFlags(func(given) bool { return true }), words, s.savedPassedOn())
}

func (s *Set) savedPassedOn() []string {
	if len(s.PassedOn) == 0 {
		return nil
	}
	return append([]string{"--"}, redact.Args(s.PassedOn)...)
}

func (s *Set) savedFlags(keep func(given) bool) (saved []string) {
	for _, g := range s.given {
		flag := "--" + g.Name
		if g.Shorthand != "" {
			flag = "-" + g.Shorthand
		}
		switch {
		case !keep(g):
		case g.NoOptDefVal == "":
			for _, value := range g.saved() {
				saved = append(saved, flag, value)
			}
		case g.values[0] == g.NoOptDefVal:
			saved = append(saved, flag)
		default:
			saved = append(saved, flag+"="+g.values[0])
		}
	}
	return saved
}

func (g given) saved() []string {
	switch savedAs(g.Flag) {
	case name, path:
		return g.values
	case url:
		return each(g.values, redact.URL)
	case urls:
		return []string{strings.Join(each(strings.Split(g.values[0], ","), redact.URL), ",")}
	case opaque:
		return each(g.values, redact.Hide)
	case arguments:
		return redact.Args(g.values)
	case command:
		return each(g.values, redact.Command)
	case header:
		return each(g.values, func(line string) string {
			h, _ := targets.ParseHeader(line) // the flag has parsed it
			return h.Name + ": " + redact.Header(h.Name, h.Value)
		})
	case variant:
		return each(g.values, func(text string) string {
			v, _ := build.ParseVariant(text) // the flag has parsed it
			return v.Name + "=" + v.SavedSettings()
		})
	}
	return each(g.values, func(value string) string { return redact.Value(g.Name, value) })
}

func each(values []string, change func(string) string) []string {
	changed := make([]string, len(values))
	for i, value := range values {
		changed[i] = change(value)
	}
	return changed
}
