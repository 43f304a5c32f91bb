package chart

import (
	"html/template"
	"math"
	"slices"

	"github.com/twinlap/twinlap/internal/result"
)

const (
	flameRowHeight = 20
	// maxFlameBoxes bounds the size of one graph to about 60 kB.
	maxFlameBoxes = 250
	// narrowestBox is a few pixels on a wide screen.
	narrowestBox = 0.004
	// namedBox is wide enough for a few letters.
	namedBox = 0.025
)

// Flame is a differential flame graph, with callers above their callees. A box
// is as wide as the cost of both sides together, so that what a variant removed
// shows as well as what it added. Its colour is the difference.
type Flame struct {
	Root *result.Frame
	// Name is what a box says, and Describe what it says when pointed at.
	Name, Describe func(result.FunctionCost) string
}

type box struct {
	X, Width          share
	Y                 int
	Color, Name, Text string
	cost              result.FunctionCost
}

// SVG draws the graph.
func (f Flame) SVG() (template.HTML, error) {
	total := f.Root.Baseline + f.Root.Variant
	if total <= 0 {
		return "", nil
	}
	var boxes []box
	var place func(frame result.Frame, x share, depth int)
	place = func(frame result.Frame, x share, depth int) {
		width := share((frame.Baseline + frame.Variant) / total)
		if width < narrowestBox {
			return
		}
		boxes = append(boxes, box{X: x, Width: width, Y: depth * flameRowHeight, cost: frame.FunctionCost})
		for _, child := range frame.Children {
			place(child, x, depth+1)
			x += share((child.Baseline + child.Variant) / total)
		}
	}
	place(*f.Root, 0, 0)
	// A caller is no narrower than its callee and comes first, so it is kept first.
	slices.SortStableFunc(boxes, func(a, b box) int { return int(math.Round(float64(b.Width-a.Width) * 1e9)) })
	graph := struct {
		Height int
		Boxes  []box
	}{Boxes: boxes[:min(len(boxes), maxFlameBoxes)]}
	for i := range graph.Boxes {
		b := &graph.Boxes[i]
		b.Color, b.Text = heat(b.cost, total), f.Describe(b.cost)
		if b.Width >= namedBox {
			b.Name = f.Name(b.cost)
		}
		graph.Height = max(graph.Height, b.Y+flameRowHeight)
	}
	return draw("flame", graph)
}

// heat grades a difference by its share of the box. One that is tiny beside the
// whole is a few samples either way, and gets no colour.
func heat(cost result.FunctionCost, total float64) string {
	difference := cost.Variant - cost.Baseline
	color := "more"
	if difference < 0 {
		color = "less"
	}
	switch part := math.Abs(difference) / max(cost.Baseline, cost.Variant); {
	case part < 0.05 || math.Abs(difference) < total*0.0025:
		return "even"
	case part < 0.25:
		return color + "1"
	case part < 0.75:
		return color + "2"
	}
	return color + "3"
}
