package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/twinlap/twinlap/internal/build"
	"github.com/twinlap/twinlap/internal/load/targets"
	"github.com/twinlap/twinlap/internal/redact"
	"github.com/twinlap/twinlap/internal/usage"
)

// givenFlag is a flag with every value that it was given.
type givenFlag struct {
	*pflag.Flag
	values []string
}

// givenFlags parses words again, since a flag keeps only what it has made of them.
// It refuses a second value for a flag that holds one.
func givenFlags(flags *pflag.FlagSet, words []string) (given []givenFlag, err error) {
	err = flags.ParseAll(words, func(flag *pflag.Flag, value string) error {
		at := slices.IndexFunc(given, func(g givenFlag) bool { return g.Flag == flag })
		_, repeats := flag.Value.(pflag.SliceValue)
		switch {
		case at < 0:
			given = append(given, givenFlag{flag, []string{value}})
		case repeats:
			given[at].values = append(given[at].values, value)
		case given[at].values[0] != value:
			return usage.Errorf("--%s takes one value, and is given twice; drop one of them", flag.Name)
		}
		return nil
	})
	return given, err
}

// savedArgsKey finds the result of savedArgs in a command's context.
type savedArgsKey struct{}

// savedArgs is a command line as it may be saved.
func savedArgs(cmd *cobra.Command, given []givenFlag) []string {
	saved := []string{cmd.Name()}
	for _, g := range given {
		name := "--" + g.Name
		if g.Shorthand != "" {
			name = "-" + g.Shorthand
		}
		for _, value := range g.saved() {
			switch {
			case g.NoOptDefVal == "":
				saved = append(saved, name, value)
			case g.values[0] == g.NoOptDefVal:
				saved = append(saved, name)
			default:
				saved = append(saved, name+"="+g.values[0])
			}
		}
	}
	own, passedOn := cmd.Flags().Args(), []string(nil)
	if dash := cmd.ArgsLenAtDash(); dash >= 0 && cmd.Name() == "bench" {
		own, passedOn = own[:dash], append([]string{"--"}, redact.Args(own[dash:])...)
	}
	switch cmd.Name() {
	case "bench", "study":
	case "load", "http":
		own = each(own, redact.URL)
	default:
		own = redact.Args(own)
	}
	return slices.Concat(saved, own, passedOn)
}

// saved hides the values of a flag that is not listed here, unless they look harmless.
func (g givenFlag) saved() []string {
	switch g.Name {
	// These name files, code and limits, which a report has to show.
	case "out", "log", "targets", "body-file", "data", "unix-socket", "cacert", "cert", "key", "nats-creds", "nats-ca", "nats-cert", "nats-key",
		"server", "base", "head", "bench", "by", "baseline", "vs", "metric", "seed", "fail-on", "expect-status", "sni":
		return g.values
	case "ready", "debug":
		return each(g.values, redact.URL)
	case "nats":
		return []string{strings.Join(each(strings.Split(g.values[0], ","), redact.URL), ",")}
	case "body":
		return each(g.values, redact.Hide)
	case "arg":
		return redact.Args(g.values)
	case "header":
		return each(g.values, savedHeader)
	case "variant":
		return each(g.values, savedVariant)
	}
	return each(g.values, func(value string) string { return redact.Value(g.Name, value) })
}

func savedHeader(line string) string {
	h, err := targets.ParseHeader(line)
	if err != nil {
		return redact.Hide(line)
	}
	return h.Name + ": " + redact.Header(h.Name, h.Value)
}

func savedVariant(text string) string {
	v, err := build.ParseVariant(text)
	if err != nil {
		return redact.Hide(text)
	}
	return v.Name + "=" + v.SavedSettings()
}

func each(values []string, change func(string) string) []string {
	changed := make([]string, len(values))
	for i, value := range values {
		changed[i] = change(value)
	}
	return changed
}
