package load

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/twinlap/twinlap/internal/usage"
)

// never is a moment, or a count, that no run reaches.
const never = math.MaxInt64

// maxRate is far above what any fleet sends, and keeps counts exact in a float64.
const maxRate = 1e9

// Pace says when requests are due and when a run ends: after Duration or
// after Requests, whichever is set and comes first.
type Pace struct {
	Duration time.Duration `json:"duration,omitempty"`
	Requests int64         `json:"requests,omitempty"`
	// Rate is zero for a closed loop, in which a request is due as soon as a
	// connection has room for it.
	Rate Rate `json:"rate,omitzero"`
}

// Rate is requests a second, changing evenly from the start of a run to its end.
type Rate struct {
	From float64 `json:"from"`
	To   float64 `json:"to"`
}

// Steady returns a rate that does not change.
func Steady(perSecond float64) Rate { return Rate{perSecond, perSecond} }

// Mean is the rate over a whole run. It is zero for a closed loop.
func (r Rate) Mean() float64 { return (r.From + r.To) / 2 }

// ParseRate reads "50", "50/s", "3000/m", "5/100ms" or a ramp, "100..5000".
// A unit after a ramp applies to both of its ends.
func ParseRate(text string) (Rate, error) {
	first, last, ramp := strings.Cut(text, "..")
	if !ramp {
		last = first
	}
	to, per, ok := parseFrequency(last, time.Second)
	from, _, okFrom := parseFrequency(first, per)
	if !ok || !okFrom || from+to == 0 {
		return Rate{}, usage.Errorf("%q is not a rate: write 50, 50/s, 3000/m or a ramp such as 100..5000", text)
	}
	return Rate{from, to}, nil
}

func parseFrequency(text string, per time.Duration) (perSecond float64, unit time.Duration, ok bool) {
	count, period, found := strings.Cut(strings.TrimSpace(text), "/")
	if found {
		var err error
		if per, err = time.ParseDuration(period); err != nil {
			per, _ = time.ParseDuration("1" + period) // zero, and so refused, if this fails too
		}
	}
	n, err := strconv.ParseFloat(count, 64)
	perSecond = n / per.Seconds()
	return perSecond, per, err == nil && per > 0 && perSecond >= 0 && perSecond <= maxRate
}

// schedule is a Pace as a pure function of a request's number, from 0.
type schedule struct {
	open bool
	// The rate at t seconds is from + slope·t.
	from, slope float64
	// length is in nanoseconds; either it or total may be never.
	length, total int64
}

func (p Pace) schedule() schedule {
	s := schedule{open: p.Rate.Mean() > 0, from: p.Rate.From, length: never, total: never}
	if p.Duration > 0 {
		s.length = int64(p.Duration)
	}
	if p.Requests > 0 {
		s.total = p.Requests
	}
	if s.open {
		seconds := p.Duration.Seconds()
		if p.Duration == 0 {
			seconds = float64(p.Requests) / p.Rate.Mean()
		}
		s.slope = (p.Rate.To - p.Rate.From) / seconds
		s.total = min(s.total, s.dueBy(seconds))
	}
	return s
}

// dueBy counts the requests that are due in the first t seconds.
func (s *schedule) dueBy(t float64) int64 {
	const rounding = 1e-4 // 0.29 s at 100 a second is 29 requests, not 28.999…
	return int64(s.from*t + s.slope*t*t/2 + rounding)
}

// due is when request n is due, in nanoseconds from the start. Each is due at
// the end of its interval, so that a run's last response falls at the end of
// the run and successes divided by seconds is the rate asked for.
func (s *schedule) due(n int64) int64 {
	count := float64(n + 1)
	if s.slope == 0 {
		return int64(count / s.from * 1e9)
	}
	// The root of from·t + slope·t²/2 = count, in the form that loses no digits.
	return int64(2 * count / (s.from + math.Sqrt(max(0, s.from*s.from+2*s.slope*count))) * 1e9)
}
