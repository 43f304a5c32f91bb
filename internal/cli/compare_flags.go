package cli

import (
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/twinlap/twinlap/internal/build"
	"github.com/twinlap/twinlap/internal/study"
	"github.com/twinlap/twinlap/internal/usage"
)

// compareFlags are shared by study, bench and http.
type compareFlags struct {
	margin              marginFlag
	budget, total       secondsValue
	metrics             metricsFlag
	allowMissing        bool
	list, gate, explain bool
	seed                int64
	output              outputFlags
}

func (f *compareFlags) register(cmd *cobra.Command, explain bool) {
	flags := cmd.Flags()
	flags.Var(&f.margin, "margin", "a smaller difference than this counts as the same (default 2%; 10% for tail latency)")
	f.budget, f.total = secondsValue(30*time.Second), secondsValue(10*time.Minute)
	flags.Var(&f.budget, "budget", "most measuring time for one case; unless it is given, a gate may use the rest of --total")
	flags.Var(&f.total, "total", "most wall time for the whole command, after building")
	flags.Var(&f.metrics, "metric", "the unit that the verdict is about (default sec/op; p99-sec at a fixed rate); repeat it to gate more")
	flags.BoolVar(&f.list, "list", false, "show what would be compared, and measure nothing")
	flags.BoolVar(&f.gate, "gate", false, "exit with 3 if a variant is worse by more than the margin, 4 if that stays unknown")
	flags.BoolVar(&f.allowMissing, "allow-missing", false, "let the gate pass although a variant lacks or skips a benchmark of the baseline")
	flags.BoolVar(&f.explain, "explain", explain, "profile the variants, and name the functions that differ most")
	flags.Int64Var(&f.seed, "seed", 0, "`N` decides the order and the link layouts (default random, recorded)")
	f.output.register(cmd)
}

func (f *compareFlags) options() study.Options {
	return study.Options{
		Budget: time.Duration(f.budget), Total: time.Duration(f.total), Gate: f.gate, Explain: f.explain,
		Seed: f.seed, Metrics: f.metrics, Margin: float64(f.margin), AllowMissing: f.allowMissing, Listing: f.list,
	}
}

// marginFlag is a fraction, written as a percentage.
type marginFlag float64

func (m *marginFlag) Type() string { return "PERCENT" }

func (m *marginFlag) String() string {
	if *m == 0 {
		return ""
	}
	return strconv.FormatFloat(float64(*m)*100, 'g', -1, 64) + "%"
}

func (m *marginFlag) Set(text string) error {
	margin, err := study.ParseMargin(text)
	*m = marginFlag(margin)
	return err
}

// sourceFlags name the revisions or settings that bench and http compare.
type sourceFlags struct {
	base, head, prepare string
	variants            []string
}

func (f *sourceFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.base, "base", "", "compare the git revision `REV` with the working tree; \"last\" is what the previous run saw")
	flags.StringVar(&f.head, "head", "", "compare --base with `REV` instead of the working tree")
	flags.StringArrayVar(&f.variants, "variant", nil, "a variant `NAME=SETTINGS` of environment variables and go build flags; repeat it")
	flags.StringVar(&f.prepare, "prepare", "", "run `COMMAND` in each revision's checkout before it is built")
}

func (f *sourceFlags) selection() (build.Selection, error) {
	s := build.Selection{Dir: ".", Base: f.base, Head: f.head, Prepare: f.prepare, Remember: true}
	for _, text := range f.variants {
		v, err := build.ParseVariant(text)
		if err != nil {
			return s, usage.Mark(err)
		}
		s.Variants = append(s.Variants, v)
	}
	return s, nil
}
