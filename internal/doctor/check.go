package doctor

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/twinlap/twinlap/internal/compare"
	"github.com/twinlap/twinlap/internal/gobench"
	"github.com/twinlap/twinlap/internal/proc"
	"github.com/twinlap/twinlap/internal/result"
)

const (
	// KnownChange is how much more work the second side of BenchmarkKnown does.
	KnownChange = 0.25
	// slack is the error allowed, for the cost of the loop around that work. The fault to
	// catch is far larger: a clock that keeps running during a freeze shows no change at all.
	slack = 0.03
)

// Check is the result of measuring a known difference in sliced mode.
type Check struct {
	result.Interval
	// Failure is empty if the difference was measured correctly.
	Failure string
}

// Method is the method to start from: whole runs if the check failed, or else the default.
func (c Check) Method() compare.Method {
	if c.Failure == "" {
		return compare.Method{}
	}
	return compare.Method{Turns: compare.WholeRuns, Reason: "slices failed their check on this machine; twinlap doctor shows it"}
}

// CheckSlices measures the known difference, and records a pass in the user's cache.
func CheckSlices(ctx context.Context) Check {
	c, err := measure(ctx, "Known", 2*slack, compare.Method{})
	check := judge(c)
	if err != nil {
		check.Failure, _, _ = strings.Cut(err.Error(), "\n")
	}
	// A busy spell may be the cause of a failure, so the next run tries again.
	if path, err := passPath(); err == nil && ctx.Err() == nil {
		if _ = os.Remove(path); check.Failure == "" && os.MkdirAll(filepath.Dir(path), 0o700) == nil {
			_ = os.WriteFile(path, nil, 0o600) // without it, the check is only made again
		}
	}
	return check
}

func judge(c result.Comparison) Check {
	check := Check{Interval: c.Interval}
	switch {
	case c.Mode == gobench.Whole:
		check.Failure = "it was not sliced: " + c.ModeReason
	case c.Low == nil || c.High == nil || !c.Verdict.Decided():
		check.Failure = "it was undecided; try again when the machine is quieter"
	case *c.Low > KnownChange+slack || *c.High < KnownChange-slack || c.Verdict != result.Slower:
		check.Failure = "it was misread"
	}
	return check
}

// Calibrated reports whether this is the kind of system on which docs/calibration.md tested slices.
func Calibrated() bool { return !proc.Portable() && runtime.GOARCH == "amd64" }

// LeastMethod is the method that comparisons on this system start from.
func LeastMethod(ctx context.Context, status func(string)) compare.Method {
	if Calibrated() || !proc.ExactCPUClock() { // without that clock, nothing is sliced anyway
		return compare.Method{}
	}
	if path, err := passPath(); err == nil {
		if _, err := os.Stat(path); err == nil {
			return compare.Method{}
		}
	}
	status("checking once that slices read a known difference rightly here")
	return CheckSlices(ctx).Method()
}

// passPath names the file which shows that this build of twinlap has passed on this machine.
func passPath() (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	info, err := os.Stat(self)
	if err != nil {
		return "", err
	}
	host, _ := os.Hostname() // a cache is seldom shared
	key := sha256.Sum256(fmt.Append(nil, host, info.Size(), info.ModTime().UnixNano(), proc.Portable()))
	return filepath.Join(cache, "twinlap", "checked", fmt.Sprintf("%.8x", key)), nil
}
