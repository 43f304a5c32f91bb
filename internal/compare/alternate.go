package compare

import (
	"context"
	"math/rand/v2"
	"time"
)

// Runner is one variant's live process within a round.
type Runner interface {
	// Slice lets the variant work for about d. It returns the share of the
	// round's work that is done, and whether the variant has finished.
	Slice(ctx context.Context, d time.Duration) (progress float64, done bool, err error)
}

// Alternate gives slices to the runners until all have finished. The one that
// is furthest behind goes next, so that each one's work is spread over the same
// stretch of time, and drift in the machine's speed affects them alike. Ties are
// broken at random, so that a periodic disturbance cannot always hit one variant.
func Alternate(ctx context.Context, runners []Runner, slice time.Duration, rng *rand.Rand) error {
	progress := make([]float64, len(runners))
	active := rng.Perm(len(runners))
	for len(active) > 0 {
		if err := ctx.Err(); err != nil {
			return err
		}
		rng.Shuffle(len(active), func(i, j int) { active[i], active[j] = active[j], active[i] })
		next := 0
		for i, r := range active {
			if progress[r] < progress[active[next]] {
				next = i
			}
		}
		r := active[next]
		share, done, err := runners[r].Slice(ctx, slice)
		if err != nil {
			return err
		}
		progress[r] = share
		if done {
			active = append(active[:next], active[next+1:]...)
		}
	}
	return nil
}
