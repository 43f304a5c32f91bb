package chart

import (
	"math"
	"slices"
)

// Axis describes one direction of a chart.
type Axis struct {
	Title string
	Log   bool
	// FromZero makes a linear axis include zero.
	FromZero bool
	// Tight ends the axis at the largest value, rather than at the next round one.
	Tight bool
	// Ticks replaces the round values that would be chosen. The axis then ends
	// at the outermost tick or point.
	Ticks  []float64
	Format func(float64) string
}

// maxTicks is as many labels as fit across a phone.
const maxTicks = 6

// scale is an axis fitted to its data.
type scale struct {
	Axis
	low, high float64
}

// shows reports whether v has a place on the axis.
func (a Axis) shows(v float64) bool {
	const largest = 1e100 // Beyond any measurement, and far from overflow.
	return math.Abs(v) < largest && (!a.Log || v > 1/largest)
}

// fit spans values, of which there is at least one.
func (a Axis) fit(values []float64) scale {
	if a.FromZero && !a.Log {
		values = append(values, 0)
	}
	low, high := slices.Min(values), slices.Max(values)
	switch {
	case a.Ticks != nil:
	case a.Log:
		a.Ticks = logTicks(low, high)
	default:
		a.Ticks = linearTicks(low, high)
	}
	if last := len(a.Ticks) - 1; a.Tight && last > 1 && a.Ticks[last] > high {
		a.Ticks = a.Ticks[:last]
	}
	return scale{a, min(low, slices.Min(a.Ticks)), max(high, slices.Max(a.Ticks))}
}

func (s scale) at(v float64) share {
	low, high := s.low, s.high
	if s.Log {
		v, low, high = math.Log(v), math.Log(low), math.Log(high)
	}
	if high == low {
		return 0.5
	}
	return share((v - low) / (high - low))
}

func (s scale) ticks() []tick {
	var ticks []tick
	for _, v := range s.Ticks {
		ticks = append(ticks, tick{s.at(v), s.Format(v)})
	}
	return ticks
}

// linearTicks encloses a range in multiples of 1, 2 or 5 times a power of ten.
func linearTicks(low, high float64) []float64 {
	if high-low <= math.Abs(high)*1e-9+1e-100 {
		high = low + max(math.Abs(low), 1e-9)
		if low == 0 {
			high = 1
		}
	}
	for power := math.Pow(10, math.Floor(math.Log10((high-low)/maxTicks))); ; power *= 10 {
		for _, step := range []float64{power, 2 * power, 5 * power} {
			if first, last := math.Floor(low/step), math.Ceil(high/step); last-first < maxTicks {
				var ticks []float64
				for i := first; i <= last; i++ {
					ticks = append(ticks, i*step)
				}
				return ticks
			}
		}
	}
}

// logTicks encloses a range in values such as 1, 2, 5 and 10, or in powers of
// ten when those would be too many.
func logTicks(low, high float64) []float64 {
	first, last := math.Floor(math.Log10(low)), math.Ceil(math.Log10(high))
	for _, digits := range [][]float64{{1, 2, 5}, {1, 3}, {1}} {
		var ticks []float64
		for exponent := first; exponent <= last+1; exponent++ {
			for _, digit := range digits {
				v := digit * math.Pow(10, exponent)
				if v <= low {
					ticks = ticks[:0]
				}
				if len(ticks) < 2 || ticks[len(ticks)-1] < high {
					ticks = append(ticks, v)
				}
			}
		}
		if len(ticks) <= maxTicks+1 {
			return ticks
		}
	}
	var ticks []float64
	step := math.Ceil((last - first) / maxTicks)
	for exponent := first; exponent < last+step; exponent += step {
		ticks = append(ticks, math.Pow(10, exponent))
	}
	return ticks
}
