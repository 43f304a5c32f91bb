package prometheus

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twinlap/twinlap/internal/load"
)

// The format is written here, since Prometheus's client library would have every
// build compile, and every run start up, far more code than these few lines.
const contentType = "text/plain; version=0.0.4; charset=utf-8"

// labels is a list as the format writes it, without the braces.
type labels string

var escapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

func (l labels) with(name, value string) labels {
	if l != "" {
		l += ","
	}
	return l + labels(name+`="`+escapes.Replace(strings.ToValidUTF8(value, "\uFFFD"))+`"`)
}

// page gathers samples by metric, since those of one must stand together.
type page struct{ metrics []*metric }

type metric struct {
	name  string
	lines []byte
}

func (p *page) metric(name, kind, help string) *metric {
	if at := slices.IndexFunc(p.metrics, func(m *metric) bool { return m.name == name }); at >= 0 {
		return p.metrics[at]
	}
	m := &metric{name, fmt.Appendf(nil, "# HELP %s %s\n# TYPE %[1]s %[3]s\n", name, help, kind)}
	p.metrics = append(p.metrics, m)
	return m
}

func (m *metric) sample(suffix string, l labels, value float64) {
	if l != "" {
		l = "{" + l + "}"
	}
	m.lines = fmt.Appendf(m.lines, "%s%s%s %s\n", m.name, suffix, l, number(value))
}

func number(v float64) string { return strconv.FormatFloat(v, 'f', -1, 64) }

func (p *page) counter(name, help string, l labels, value float64) {
	p.metric(name, "counter", help).sample("", l, value)
}

func (p *page) gauge(name, help string, value float64) {
	p.metric(name, "gauge", help).sample("", "", value)
}

// bounds go from 10 µs to 70 s in round steps of about a half, which bounds the error of histogram_quantile.
func bounds() (list []time.Duration) {
	for unit := time.Microsecond; unit <= time.Second; unit *= 10 {
		for _, n := range []int64{10, 15, 20, 30, 50, 70} {
			list = append(list, time.Duration(n)*unit)
		}
	}
	return list
}

func (p *page) histogram(name, help string, l labels, h *load.Histogram) {
	m, bounds := p.metric(name, "histogram", help), bounds()
	for i, n := range h.UpTo(bounds) {
		m.sample("_bucket", l.with("le", number(float64(bounds[i])/float64(time.Second))), float64(n))
	}
	m.sample("_bucket", l.with("le", "+Inf"), float64(h.Count()))
	m.sample("_sum", l, h.Seconds())
	m.sample("_count", l, float64(h.Count()))
}

func (p *page) bytes() (text []byte) {
	for _, m := range p.metrics {
		text = append(text, m.lines...)
	}
	return text
}
