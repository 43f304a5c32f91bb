package explain

import (
	"errors"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/google/pprof/profile"

	"github.com/twinlap/twinlap/internal/result"
)

type side int

const (
	baselineSide side = iota
	variantSide
)

// cost is an amount per op on each side.
type cost struct {
	of [2]float64
	// variance is that of the difference, from sampling.
	variance float64
}

func (c cost) plus(d cost) cost {
	return cost{[2]float64{c.of[0] + d.of[0], c.of[1] + d.of[1]}, c.variance + d.variance}
}

func (c cost) difference() float64 { return c.of[variantSide] - c.of[baselineSide] }
func (c cost) larger() float64     { return max(c.of[0], c.of[1]) }

func (c cost) named(function string) result.FunctionCost {
	return result.FunctionCost{Function: function, Baseline: c.of[baselineSide], Variant: c.of[variantSide]}
}

// sampled is one side's cost, with the variance of a Poisson count of samples.
// For an exact count, samples is infinite.
func sampled(s side, value, samples float64) cost {
	c := cost{variance: value * value / samples}
	c.of[s] = value
	return c
}

// layer says whose code a function is.
type layer int

const (
	runtimeLayer layer = iota
	standardLayer
	ownLayer   // the program and its dependencies
	probeLayer // the file that twinlap adds to a server
)

type frame struct {
	name  string
	layer layer
	position
	// start is the line that declares the function.
	start   int
	inlined bool
	// paired is set if its name is shared with a counterpart on the other side.
	paired bool
}

// stack is one call path, outermost first, and what was spent at its end.
type stack struct {
	frames []frame
	side   side
	cost
	// size is that of its objects, in an allocation profile.
	size int64
}

func sum(stacks []stack) (total cost) {
	for _, s := range stacks {
		total = total.plus(s.cost)
	}
	return total
}

func (p Profiles) cpuStacks(s side) ([]stack, bool, error) {
	if len(p.CPU) == 0 || p.CPUOps <= 0 {
		return nil, false, nil
	}
	prof, err := p.timed()
	if err != nil {
		return nil, false, err
	}
	return p.stacksOf(s, prof, func(samples, nanoseconds float64) cost { return sampled(s, nanoseconds/1e9/p.CPUOps, samples) }), true, nil
}

// timed is the CPU profile, scaled to CPUSeconds if that is known.
func (p Profiles) timed() (*profile.Profile, error) {
	prof, err := profile.ParseData(p.CPU)
	if err == nil {
		err = keepValues(prof, "samples", "cpu")
	}
	if err != nil {
		return nil, err
	}
	prof.DefaultSampleType = "cpu"
	var all int64
	for _, sample := range prof.Sample {
		all += sample.Value[1]
	}
	if p.CPUSeconds > 0 && all > 0 {
		err = prof.ScaleN([]float64{1, p.CPUSeconds * 1e9 / float64(all)})
	}
	return prof, err
}

func (p Profiles) allocStacks(s side) ([]stack, bool, error) {
	if len(p.AllocsAfter) == 0 || p.AllocOps <= 0 {
		return nil, false, nil
	}
	prof, err := p.allocated()
	if err != nil {
		return nil, false, err
	}
	return p.stacksOf(s, prof, func(objects, size float64) cost {
		samples := math.Inf(1)
		if prof.Period > 1 {
			// The runtime samples one byte in Period, and has scaled its counts up.
			samples = max(1, objects*-math.Expm1(-size/objects/float64(prof.Period)))
		}
		return sampled(s, objects/p.AllocOps, samples)
	}), true, nil
}

// allocated is the later allocation profile less the earlier.
func (p Profiles) allocated() (*profile.Profile, error) {
	var parts []*profile.Profile
	for i, data := range [][]byte{p.AllocsAfter, p.AllocsBefore} {
		if len(data) == 0 {
			continue
		}
		prof, err := profile.ParseData(data)
		if err == nil {
			err = keepValues(prof, "alloc_objects", "alloc_space")
		}
		if err != nil {
			return nil, err
		}
		if i == 1 {
			prof.Scale(-1)
		}
		parts = append(parts, prof)
	}
	delta, err := profile.Merge(parts)
	if err != nil {
		return nil, err
	}
	// A change of the sampling rate between the two rescales the older counts.
	delta.Sample = slices.DeleteFunc(delta.Sample, func(s *profile.Sample) bool { return s.Value[0] <= 0 })
	delta.Period = parts[0].Period
	return delta, nil
}

// keepValues leaves each sample with a count and an amount, in that order.
func keepValues(prof *profile.Profile, count, amount string) error {
	if len(prof.SampleType) < 2 || prof.SampleType[0].Type != count || prof.SampleType[1].Type != amount {
		return errors.New("it does not hold " + count + " and " + amount)
	}
	prof.SampleType, prof.DefaultSampleType = prof.SampleType[:2], count
	for _, s := range prof.Sample {
		s.Value = s.Value[:2]
	}
	return nil
}

func (p Profiles) stacksOf(s side, prof *profile.Profile, price func(count, amount float64) cost) []stack {
	library := libraryRoot(prof)
	names := make(map[*profile.Function]string)
	if p.Code != nil {
		for _, f := range prof.Function {
			names[f] = p.Code.Name(f.Filename)
		}
	}
	var stacks []stack
	for _, sample := range prof.Sample {
		var frames []frame
		for _, location := range slices.Backward(sample.Location) {
			// Inlined calls are lines of one location, the innermost first.
			for i, line := range slices.Backward(location.Line) {
				if f := line.Function; f != nil {
					next := frame{
						name: f.Name, layer: layerOf(f, library), position: position{names[f], int(line.Line)},
						start: int(f.StartLine), inlined: i < len(location.Line)-1,
					}
					if next.file != "" {
						next.layer = ownLayer // which -trimpath may have hidden
					}
					// A function that calls itself counts once, at its innermost line.
					if last := len(frames) - 1; last >= 0 && frames[last].name == next.name {
						frames[last].position = next.position
					} else {
						frames = append(frames, next)
					}
				}
			}
		}
		if count, amount := sample.Value[0], sample.Value[1]; !isProfiler(frames) && count > 0 {
			stacks = append(stacks, stack{frames, s, price(float64(count), float64(amount)), amount / count})
		}
	}
	return stacks
}

// isProfiler reports whether a stack is the work of taking the profile. What
// the program itself asks of runtime/pprof is not.
func isProfiler(frames []frame) bool {
	own := false
	for _, f := range frames {
		pkg := packageOf(f.name)
		if f.layer == probeLayer || pkg == "net/http/pprof" || pkg == "runtime/pprof" && !own {
			return true
		}
		own = own || f.layer == ownLayer
	}
	return false
}

// packageOf is the import path in a function's name. Some assembly has none.
func packageOf(name string) string {
	name, _, _ = strings.Cut(name, "[") // type arguments hold paths too
	dir, rest := path.Split(name)
	pkg, _, found := strings.Cut(rest, ".")
	if !found {
		return ""
	}
	return dir + pkg
}

// libraryRoot is where the standard library's files were when the program was
// built; it is empty under -trimpath.
func libraryRoot(prof *profile.Profile) string {
	for _, f := range prof.Function {
		if pkg := packageOf(f.Name); pkg == "runtime" || pkg == "testing" || pkg == "net/http" {
			if root, found := strings.CutSuffix(path.Dir(f.Filename), "/"+pkg); found {
				return root + "/"
			}
		}
	}
	return ""
}

func layerOf(f *profile.Function, library string) layer {
	pkg := packageOf(f.Name)
	switch {
	case pkg == "", pkg == "runtime", strings.HasPrefix(pkg, "internal/"):
		return runtimeLayer
	case pkg == "main" && strings.Contains(path.Base(f.Filename), "twinlap"):
		return probeLayer
	case library != "":
		// The path cannot tell, since a module's need not have a dot in it.
		if strings.HasPrefix(f.Filename, library) {
			return standardLayer
		}
	case pkg != "main" && !strings.Contains(strings.Split(pkg, "/")[0], "."):
		return standardLayer
	}
	return ownLayer
}
