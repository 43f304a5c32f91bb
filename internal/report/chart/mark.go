package chart

import (
	"math"
	"slices"
)

// Mark picks out the stretch between two points of a plot's series.
type Mark struct {
	From, To Point
	// Label stands by its end where there is room, and Title shows under the pointer.
	Label, Title, Color string
}

type drawnMark struct {
	From, To     dot
	Title, Color string
	Falls        bool
}

// place positions the marks. Where two labels would overlap, the later is dropped.
func (p Plot) place(x, y scale) (all []drawnMark) {
	const width, height = 0.07, 0.12 // of a label, with its leeway above and below the point
	for _, m := range p.Marks {
		if !p.shows(m.From) || !p.shows(m.To) {
			continue
		}
		to := dot{x.at(m.To.X), 1 - y.at(m.To.Y), m.Label}
		if slices.ContainsFunc(all, func(other drawnMark) bool {
			return other.To.Label != "" && math.Abs(float64(other.To.X-to.X)) < width && math.Abs(float64(other.To.Y-to.Y)) < height
		}) {
			to.Label = ""
		}
		// Below the lowest line are the axis's own labels.
		falls := m.To.Y < m.From.Y && to.Y < 1-height
		all = append(all, drawnMark{dot{X: x.at(m.From.X), Y: 1 - y.at(m.From.Y)}, to, m.Title, m.Color, falls})
	}
	return all
}
