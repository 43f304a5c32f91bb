package chart

import (
	"html/template"
	"math"
)

// Ruler is the scale that a column of intervals shares. It is even around zero
// and logarithmic further out, so that a margin of 2% and a change of 20x can
// both be seen.
type Ruler struct {
	margin, reach float64
	label         func(change float64) string
}

// NewRuler makes room for a margin and for changes, which are fractions.
func NewRuler(margin float64, changes []float64, label func(change float64) string) Ruler {
	// With no margin to go by, the scale turns logarithmic at half a percent.
	r := Ruler{margin: margin, label: label}
	r.reach = r.stretch(3 * max(margin, 0.005))
	for _, change := range changes {
		if change > -1 {
			r.reach = max(r.reach, math.Abs(r.stretch(change)))
		}
	}
	r.reach *= 1.05 // The outermost dot stays inside.
	return r
}

func (r Ruler) stretch(change float64) float64 {
	return math.Asinh(math.Log1p(max(change, -1)) / (2 * max(r.margin, 0.005)))
}

func (r Ruler) at(change float64) share {
	return share(min(1, max(0, 0.5+r.stretch(change)/r.reach/2)))
}

// SVG draws the ruler's labels.
func (r Ruler) SVG() (template.HTML, error) {
	// Labels keep this much of the width apart, and a little of it from the ends.
	const room = 0.15
	ticks := []tick{{0.5, "0"}}
	last := share(0.5)
	for _, change := range []float64{0.01, 0.02, 0.05, 0.1, 1, 2, 4, 9, 99, 999} {
		// Small changes read as percentages, and large ones as factors.
		mirror := -change
		if change >= 1 {
			mirror = 1/(1+change) - 1
		}
		if at := r.at(change); at-last >= room && at <= 1-room/4 {
			ticks = append(ticks, tick{at, r.label(change)}, tick{r.at(mirror), r.label(mirror)})
			last = at
		}
	}
	return draw("ruler", ticks)
}

// Interval is one change with its bounds, against the margin. An unknown bound
// runs off the edge.
type Interval struct {
	Ruler             Ruler
	Change, Low, High *float64
	Color, Label      string
}

// SVG draws the interval.
func (i Interval) SVG() (template.HTML, error) {
	r := i.Ruler
	bar := struct {
		Interval
		MarginFrom, MarginWidth, From, To, At share
	}{Interval: i, MarginFrom: r.at(-r.margin), MarginWidth: r.at(r.margin) - r.at(-r.margin), To: 1}
	if i.Change != nil {
		bar.At = r.at(*i.Change)
	}
	if i.Low != nil {
		bar.From = r.at(*i.Low)
	}
	if i.High != nil {
		bar.To = r.at(*i.High)
	}
	return draw("interval", bar)
}
