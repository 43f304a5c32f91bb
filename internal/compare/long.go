package compare

import "context"

// dissenters is how many long rounds must contradict the short ones, all on the
// same side. Chance has one do so in about twenty cases.
const dissenters = 3

// checkVerdicts holds what the short rounds have decided against a long round.
// Some work comes only after many iterations, such as a flush or the hits of a
// cache that has filled. If it shows, the case begins again with long rounds.
func (r *race) checkVerdicts(ctx context.Context) {
	brief, ok := r.Subject.(Brief)
	for ok && ctx.Err() == nil && brief.NeedsLongRound() {
		unchecked, overturned := r.doubts()
		if overturned {
			brief.Lengthen()
			r.fail(ctx, ErrRestart)
		}
		if overturned || !unchecked {
			return
		}
		_, err := r.link(ctx)
		if err == nil {
			err = r.round(ctx, true)
		}
		if err != nil {
			r.fail(ctx, err)
		}
		r.layouts++
	}
}

// doubts reports whether any answer wants another long round, or has been
// contradicted by enough of them.
func (r *race) doubts() (unchecked, overturned bool) {
	for _, v := range r.open()[1:] {
		p := &r.pairs[v-1]
		if verdict, gate := r.answers(p); !verdict && !gate {
			continue
		}
		short, _ := p.estimate(r.Primary)
		sides := 0
		for _, l := range p.long {
			sides += r.rule.Side(short, l.baseline.Costs[r.Primary], l.variant.Costs[r.Primary])
		}
		if unanimous := max(sides, -sides) == len(p.long); unanimous {
			unchecked, overturned = true, overturned || len(p.long) >= dissenters
		}
	}
	return unchecked, overturned
}
