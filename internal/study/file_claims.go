package study

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/twinlap/twinlap/internal/result"
	"github.com/twinlap/twinlap/internal/settings"
	"github.com/twinlap/twinlap/internal/usage"
)

// readClaims comes after the entries, to which each claim refers.
func (f *File) readClaims(list settings.Node) {
	for _, item := range list.List() {
		keys := item.Mapping()
		bench, http, variant, against := keys.Take("bench"), keys.Take("http"), keys.Take("variant"), keys.Take("against")
		claim := result.Claim{
			Says: prose(keys.Take("says")), Level: result.Bench, Case: strings.TrimPrefix(bench.Text(), "Benchmark"),
			Variant: variant.Text(), Against: against.Text(), Unit: settings.Unit(cmp.Or(keys.Take("metric").Text(), result.SecPerOp)),
			Above: readChange(keys.Take("above")), Below: readChange(keys.Take("below")),
		}
		where := bench
		if http.Given() {
			where, claim.Level, claim.Case = http, result.HTTP, http.Text()
		}
		switch keys.Done(); {
		case claim.Says == "" || claim.Variant == "":
			keys.Errorf("a claim needs says, its words, and variant, the one that it is about")
		case bench.Given() == http.Given():
			keys.Errorf("a claim names its case under either bench or http, as in 'bench: List/lines=100'")
		case claim.Above == nil && claim.Below == nil:
			keys.Errorf("a claim needs above, below or both: 'below: 0%%' claims that the variant is faster")
		case valueOr(claim.Above, -1) >= valueOr(claim.Below, math.Inf(1)):
			keys.Errorf("no change lies in the range of this claim; above must be less than below")
		}
		if e := f.claimed(claim, where); e != nil && len(e.variants) > 0 {
			names := variantNames(e.variants)
			for _, name := range []settings.Node{variant, against} {
				if name.Given() && !slices.Contains(names, name.Text()) {
					name.Errorf("%s has no variant %q; %s", e.name, name.Text(), usage.Suggest(name.Text(), names))
				}
			}
			claim.Against = cmp.Or(claim.Against, e.Take("baseline").Text(), names[0])
		}
		if claim.Variant == claim.Against {
			variant.Errorf("this claim sets %s against itself; name the other side with against", claim.Variant)
		}
		f.claims = append(f.claims, claim)
	}
}

// claimed finds the entry of a claim's case, and prefers one that has its variant.
func (f *File) claimed(claim result.Claim, where settings.Node) *entry {
	elements := strings.Split(claim.Case, "/")
	entries := slices.DeleteFunc(f.entriesOf(claim.Level, claim.Case), func(e *entry) bool {
		for key := range e.sweep {
			if !slices.ContainsFunc(elements, func(element string) bool { return strings.HasPrefix(element, key+"=") }) {
				return true
			}
		}
		return false
	})
	if len(entries) == 0 {
		where.Errorf("no entry under %s has the case %q; write NAME/key=value, with a value for each key of its sweep", claim.Level, claim.Case)
		return nil
	}
	return entries[max(0, slices.IndexFunc(entries, func(e *entry) bool { return slices.Contains(variantNames(e.variants), claim.Variant) }))]
}

// readChange reads a change in cost, as a percentage or as a factor.
func readChange(n settings.Node) *float64 {
	if !n.Given() {
		return nil
	}
	text := strings.ToLower(n.Text())
	number, err := strconv.ParseFloat(strings.TrimSpace(text[:max(0, len(text)-1)]), 64)
	change := math.NaN()
	switch {
	case strings.HasSuffix(text, "%"):
		change = number / 100
	case strings.HasSuffix(text, "x"):
		change = number - 1
	}
	if possible := change > -1 && !math.IsInf(change, 0); err != nil || !possible {
		n.Errorf("write a change in cost over -100%%, such as -2%% or +30%%, or a factor, such as 0.5x or 12x")
		return nil
	}
	return &change
}
