package chart

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/twinlap/twinlap/internal/result"
)

func plain(v float64) string { return fmt.Sprint(v) }

func TestAnAxisEnclosesItsValuesInFewTicks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		size := rapid.Map(rapid.Float64Range(-10, 12), func(exponent float64) float64 { return math.Pow(10, exponent) })
		values := rapid.SliceOfN(size, 1, 4).Draw(t, "values")
		s := Axis{Log: rapid.Bool().Draw(t, "log"), FromZero: rapid.Bool().Draw(t, "zero")}.fit(values)
		if len(s.Ticks) < 2 || len(s.Ticks) > maxTicks+1 || s.at(s.Ticks[0]) > 1e-3 || s.at(s.Ticks[len(s.Ticks)-1]) < 1-1e-3 {
			t.Fatalf("ticks %v", s.Ticks)
		}
		for _, v := range values {
			if at := s.at(v); !(at >= 0 && at <= 1) {
				t.Fatalf("%v is at %v", v, at)
			}
		}
	})
}

func wantIn[T ~string](t *testing.T, svg T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err != nil || !strings.Contains(string(svg), part) {
			t.Errorf("no %s (%v) in\n%s", part, err, svg)
		}
	}
}

func TestPlotPlacesPointsBandsAndGaps(t *testing.T) {
	points := []Point{{X: 0, Y: 1}, {X: 1, Y: math.NaN()}, {2, 100, 10, 1000}, {4, 1000, 100, 10000}}
	svg, err := Plot{X: Axis{Format: plain}, Y: Axis{Log: true, Format: plain}, Series: []Series{{Points: points}}}.SVG()
	wantIn(t, svg, err, `d="M0,100M50,50 100,25"`, `d="M50,25 100,0 100,50 50,75Z"`, `cx="0%" cy="100%"`)
}

func TestAnIntervalLiesAgainstTheMargin(t *testing.T) {
	r := NewRuler(0.02, []float64{-0.95, 0.3}, plain)
	if !(0 < r.at(-0.95) && r.at(-0.02) < 0.48 && r.at(0) == 0.5 && r.at(0.02) < r.at(0.3) && r.at(0.3) < 1) {
		t.Errorf("20x faster, the margin and 30%% slower are at %v, %v and %v", r.at(-0.95), r.at(-0.02), r.at(0.3))
	}
	svg, err := Interval{Ruler: r, Change: new(0.0), Low: new(-0.02)}.SVG()
	wantIn(t, svg, err, `<rect x="`+r.at(-0.02).String(), `x1="`+r.at(-0.02).String()+`" x2="100%"`, `cx="50%"`)
}

func TestAFlameShowsWhatWasAddedAndRemoved(t *testing.T) {
	frame := func(name string, baseline, variant float64, children ...result.Frame) result.Frame {
		return result.Frame{FunctionCost: result.FunctionCost{Function: name, Baseline: baseline, Variant: variant}, Children: children}
	}
	name := func(f result.FunctionCost) string { return f.Function }
	svg, err := Flame{Root: new(frame("all", 2, 2, frame("old", 1, 0), frame("new", 0, 1))), Name: name, Describe: name}.SVG()
	wantIn(t, svg, err,
		`x="0%" y="0" width="100%" height="20"><title>all</title><rect class="even"`,
		`x="0%" y="20" width="25%" height="20"><title>old</title><rect class="less3"`,
		`x="25%" y="20" width="25%" height="20"><title>new</title><rect class="more3"`)
}
