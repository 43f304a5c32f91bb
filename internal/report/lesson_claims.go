package report

import "github.com/twinlap/twinlap/internal/result"

func claimsSection(claims []result.Claim) section {
	s := section{Title: "Earlier claims"}
	tones := map[result.Outcome]tone{result.Holds: good, result.Fails: bad, result.Open: doubted}
	for _, c := range claims {
		s.state(string(c.Outcome), `"`+c.Says+`"`, tones[c.Outcome])
		s.state("", grounds(c), plain)
	}
	return s
}

// grounds gives what a claim was judged by.
func grounds(c result.Claim) string {
	where, bounds := placeOf(c.Level, c.Case), signedBounds(c.Interval)
	if c.Change == nil || bounds == "" && c.Outcome == result.Open {
		return "This run has no interval for it in " + where + "."
	}
	measured := signedChange(*c.Change)
	text := "In " + where + ", the " + c.Level.Label(c.Unit) + " of " + c.Variant + " against " + c.Against +
		" is " + withAside(measured, unlessSaid(bounds, measured)) + "; the claim needs " + claimed(c) + "."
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
