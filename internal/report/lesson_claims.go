package report

import (
	"strings"

	"github.com/twinlap/twinlap/internal/result"
)

func claimsSection(claims []result.Claim) section {
	s := section{Title: "Earlier claims"}
	tones := map[result.Outcome]tone{result.Holds: good, result.Fails: bad, result.Open: doubted}
	for _, c := range claims {
		s.say(about(string(c.Outcome), `"`+strings.TrimSuffix(c.Says, ".")+`." `+grounds(c)), tones[c.Outcome])
	}
	return s
}

// grounds gives what a claim was judged by.
func grounds(c result.Claim) string {
	subject := c.Variant
	if c.Against != "" {
		subject += " against " + c.Against
	}
	where := "In " + placeOf(c.Level, c.Case) + ", the " + c.Level.Label(c.Unit) + " of " + subject
	if c.Change == nil {
		return where + " has no measured change."
	}
	measured := signedChange(*c.Change)
	text := where + " is " + ofCase(measured, unlessSaid(signedBounds(c.Interval), measured)) + "; the claim needs " + claimed(c) + "."
	if c.RightDirection && c.Outcome != result.Holds {
		text += " Its direction is right."
	}
	if c.Doubted && c.Outcome == result.Open {
		text += " That interval is in doubt, or no plain run has checked it."
	}
	return text
}

func claimed(c result.Claim) string {
	// The ends were chosen, and so are round.
	end := func(change float64) string { return roundValue(signedChange(change)) }
	switch {
	case c.Below == nil:
		return "over " + optional(c.Above, end)
	case c.Above == nil:
		return "under " + end(*c.Below)
	}
	return fromTo(end(*c.Above), end(*c.Below))
}
