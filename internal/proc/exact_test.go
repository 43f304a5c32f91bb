package proc

import (
	"errors"
	"testing"
	"time"
)

func TestMovesFinely(t *testing.T) {
	const tick = 10_000_000 // nanoseconds
	for name, c := range map[string]struct {
		at   func(n int64) int64
		err  error
		want bool
	}{
		"exact":               {at: func(n int64) int64 { return n * 300 }, want: true},
		"other threads' time": {at: func(n int64) int64 { return n*300 + n/2*tick }, want: true},
		"ticks":               {at: func(n int64) int64 { return n / 100 * tick }},
		"a tick each reading": {at: func(n int64) int64 { return n * tick }},
		"standing still":      {at: func(int64) int64 { return 1 }},
		"unreadable":          {at: func(n int64) int64 { return n }, err: errors.ErrUnsupported},
	} {
		var n int64
		if got := movesFinely(func() (time.Duration, error) { n++; return time.Duration(c.at(n)), c.err }); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
