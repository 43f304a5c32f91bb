package chart

import (
	"html/template"
	"slices"
	"strings"
)

// Plot is a chart of lines or bars over two axes.
type Plot struct {
	// Kind names the chart for style sheets and tests.
	Kind   string
	Title  string
	X, Y   Axis
	Series []Series
	Marks  []Mark
}

// Series is one line, with a band where its points have bounds.
type Series struct {
	Name string
	// Color is a class of the page's style sheet.
	Color  string
	Points []Point
	Style  Style
}

// Style is how a series is drawn.
type Style int

// The styles. Area fills down to the axis, and Dots draws no line.
const (
	Line Style = iota
	LineAndDots
	Dots
	Area
)

// Point is one value. One that an axis cannot show, such as NaN, breaks the line.
type Point struct {
	X, Y float64
	// Low and High bound Y when they differ.
	Low, High float64
}

type drawnSeries struct {
	Name, Color string
	// Line and Fill are SVG paths in a box of 100 by 100.
	Line, Fill string
	Solid      bool
	Dots       []dot
}

type dot struct {
	X, Y  share
	Label string
}

// SVG draws the plot as a figure, or nothing if it has no point to show.
func (p Plot) SVG() (template.HTML, error) {
	var xs, ys []float64
	for _, s := range p.Series {
		for _, point := range s.Points {
			if p.shows(point) {
				xs, ys = append(xs, point.X), append(ys, point.Y)
			}
			if p.bounded(point) {
				ys = append(ys, point.Low, point.High)
			}
		}
	}
	if xs == nil {
		return "", nil
	}
	x, y := p.X.fit(xs), p.Y.fit(ys)
	figure := struct {
		Plot
		XTicks, YTicks []tick
		Drawn          []drawnSeries
		Marked         []drawnMark
	}{Plot: p, XTicks: x.ticks(), YTicks: y.ticks(), Marked: p.place(x, y)}
	for i := range figure.YTicks {
		figure.YTicks[i].At = 1 - figure.YTicks[i].At
	}
	for _, s := range p.Series {
		figure.Drawn = append(figure.Drawn, p.trace(s, x, y))
	}
	return draw("plot", figure)
}

func (p Plot) shows(point Point) bool { return p.X.shows(point.X) && p.Y.shows(point.Y) }

func (p Plot) bounded(point Point) bool {
	return p.shows(point) && point.Low < point.High && p.Y.shows(point.Low) && p.Y.shows(point.High)
}

func (p Plot) trace(s Series, x, y scale) drawnSeries {
	pair := func(vx, vy float64) string { return x.at(vx).number() + "," + (1 - y.at(vy)).number() }
	drawn := drawnSeries{Name: s.Name, Color: s.Color, Solid: s.Style == Area}
	var line, fill strings.Builder
	for _, run := range runs(s.Points, p.shows) {
		var pairs []string
		for _, point := range run {
			pairs = append(pairs, pair(point.X, point.Y))
			if s.Style == LineAndDots || s.Style == Dots || len(run) == 1 {
				label := s.Name + ": " + p.Y.Format(point.Y) + " at " + p.X.Format(point.X)
				drawn.Dots = append(drawn.Dots, dot{x.at(point.X), 1 - y.at(point.Y), label})
			}
		}
		switch s.Style {
		case Area:
			fill.WriteString("M" + pair(run[0].X, y.low) + " " + strings.Join(pairs, " ") + " " + pair(run[len(run)-1].X, y.low) + "Z")
		case Line, LineAndDots:
			line.WriteString("M" + strings.Join(pairs, " "))
		case Dots:
		}
	}
	for _, run := range runs(s.Points, p.bounded) {
		var outline []string
		for _, point := range run {
			outline = append(outline, pair(point.X, point.High))
		}
		for _, point := range slices.Backward(run) {
			outline = append(outline, pair(point.X, point.Low))
		}
		fill.WriteString("M" + strings.Join(outline, " ") + "Z")
	}
	drawn.Line, drawn.Fill = line.String(), fill.String()
	return drawn
}

// runs splits points into the unbroken stretches for which keep holds.
func runs(points []Point, keep func(Point) bool) [][]Point {
	var all [][]Point
	for i, point := range points {
		if !keep(point) {
			continue
		}
		if i == 0 || !keep(points[i-1]) {
			all = append(all, nil)
		}
		all[len(all)-1] = append(all[len(all)-1], point)
	}
	return all
}
