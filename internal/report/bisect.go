package report

import (
	"fmt"

	"github.com/twinlap/twinlap/internal/result"
)

// bisectSections end a report on the commits that were found.
func bisectSections(run *result.Run) []section {
	b := run.Bisect
	if b == nil {
		return nil
	}
	span := result.ShortHash(b.Good) + ".." + result.ShortHash(b.Bad)
	found := section{Rank: answer}
	if b.Case == "" {
		found.say("No case was shown to differ between the ends of "+span+", so there is nothing to bisect.", doubted)
		return []section{found}
	}
	found.Title = fmt.Sprintf("%s changed by %s over %s (%s)", b.Case, changeOf(b.Interval), plural(b.Commits, "commit"), span)
	for _, c := range b.Culprits {
		text := fmt.Sprintf("Cause: %s changed it by %s: %s", result.ShortHash(c.Commit), changeOf(c.Interval), c.Subject)
		if c.Merge != "" {
			text += " (merged in " + result.ShortHash(c.Merge) + ")"
		}
		found.say(text, strong)
	}
	for _, r := range b.Suspects {
		found.say(fmt.Sprintf("A part of it is in %s..%s (%s), but %s.", result.ShortHash(r.From), result.ShortHash(r.To), plural(r.Commits, "commit"), r.Reason), doubted)
	}
	if b.Spread {
		found.say("Much of the change crept in over many commits, none of which accounts for a real part; --history "+span+" shows its course.", doubted)
	}
	if b.Unexplained {
		found.say("Much of the change was not found again in the parts of the range. It may depend on an earlier benchmark, or on code layout.", doubted)
	}
	skipped := section{Title: "Commits that could not be measured", Rank: caveat, Fold: foldedIfShort}
	for _, u := range b.Unusable {
		skipped.state(result.ShortHash(u.Commit), u.Reason, plain)
	}
	return []section{skipped, found}
}

func changeOf(i result.Interval) string {
	if i.Change == nil {
		return "a rise from zero"
	}
	if bounds := signedBounds(i); bounds != "" {
		return signedChange(*i.Change) + " (" + bounds + ")"
	}
	return signedChange(*i.Change)
}
