package load

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/twinlap/twinlap/internal/result"
	"github.com/twinlap/twinlap/internal/usage"
)

// Check is a condition under which a run fails, such as "p99>20ms".
type Check struct {
	expr, unit   string
	above, equal bool // the operator has ">", and has "="
	limit        float64
	// value is nil when there is nothing to judge.
	value func(*Tally, *result.Load) *float64
}

// ParseCheck reads a metric, one of > >= < <=, and a limit.
func ParseCheck(expr string) (Check, error) {
	text := strings.ToLower(strings.Join(strings.Fields(expr), ""))
	at := strings.IndexAny(text, "<>")
	if at < 0 {
		return Check{}, usage.Errorf("--fail-on %q has no > or <: quote it for the shell, as in 'p99>20ms', 'failed>0.1%%' or 'rate<5000'", expr)
	}
	c := Check{expr: expr, above: text[at] == '>'}
	metric := text[:at]
	limit, equal := strings.CutPrefix(text[at+1:], "=")
	c.equal = equal

	var err error
	var example string
	switch latency := latencyMetric(metric); {
	case latency != nil:
		var d time.Duration
		d, err = time.ParseDuration(limit)
		c.unit, c.limit, example = "sec", d.Seconds(), "20ms"
		c.value = func(t *Tally, _ *result.Load) *float64 {
			if t.Latency.Count() == 0 {
				return nil
			}
			return new(latency(&t.Latency).Seconds())
		}
	case metric == "failed":
		c.unit, example = "count", "0.1% or 10"
		number, percent := strings.CutSuffix(limit, "%")
		if percent {
			c.unit, number = "fraction", number+"e-2"
		}
		c.limit, err = strconv.ParseFloat(number, 64)
		if !percent && c.limit != math.Trunc(c.limit) {
			err = strconv.ErrSyntax // 0.01 was surely meant as a share
		}
		c.value = func(t *Tally, _ *result.Load) *float64 {
			sent, paced := t.paced()
			if percent {
				return new(float64(paced.Failed+t.Unsent) / float64(max(sent+t.Unsent, 1)))
			}
			return new(float64(paced.Failed + t.Unsent))
		}
	case metric == "rate":
		var ok bool
		if c.limit, _, ok = parseFrequency(limit, time.Second); !ok {
			err = strconv.ErrSyntax
		}
		c.unit, example = "1/sec", "5000 or 3000/m"
		c.value = func(_ *Tally, r *result.Load) *float64 {
			_, rate, _ := r.Paced()
			return &rate
		}
	default:
		return Check{}, usage.Errorf("--fail-on %q: the metric must be a percentile such as p99 or p99.9, or mean, max, failed or rate", expr)
	}
	if err != nil || !(c.limit >= 0) || math.IsInf(c.limit, 0) {
		return Check{}, usage.Errorf("--fail-on %q: write the limit for %s like %s", expr, metric, example)
	}
	return c, nil
}

func latencyMetric(name string) func(*Histogram) time.Duration {
	switch name {
	case "mean":
		return (*Histogram).Mean
	case "max":
		name = "p100"
	}
	digits, ok := strings.CutPrefix(name, "p")
	percent, err := strconv.ParseFloat(digits, 64)
	if ok && err == nil && percent >= 0 && percent <= 100 {
		return func(h *Histogram) time.Duration { return h.Quantile(percent / 100) }
	}
	return nil
}

// judge applies the check to a run. A reason that is not empty fails it, whatever the value.
func (c Check) judge(t *Tally, r *result.Load, reason string) result.Check {
	out := result.Check{Expr: c.expr, Unit: c.unit, Value: c.value(t, r), Reason: reason}
	if _, paced := t.paced(); out.Reason == "" && (out.Value == nil || paced.OK == 0) {
		_, _, noun := r.Paced()
		out.Reason = "no " + noun + " succeeded"
	}
	if out.Reason == "" {
		v := *out.Value
		out.Passed = v == c.limit && !c.equal || v != c.limit && (v < c.limit) == c.above
	}
	return out
}
