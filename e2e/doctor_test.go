package e2e

import (
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
)

// A busy machine may fail the check, by leaving it undecided or distorting the size, but never hides the loss.
func TestDoctor(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("nothing is sliced here")
	}
	cache := t.TempDir()
	cmd := twinlapCommand(t, "doctor", "--portable")
	cmd.Env = append(cmd.Env, cacheEnv(cache)...)
	o := runCommand(t, cmd).wantCode(t, 0, 1)
	if !regexp.MustCompile(`(?m)^System .*\nQuota .*\nClock .*\nCheck +(passed: 25% more work reads as \+\d|failed: .*(undecided|too busy|\(\+\d.*misread))`).MatchString(o.stdout) {
		t.Fatalf("got %s%s", o.stdout, o.stderr)
	}
	if o.code == 0 && !regexp.MustCompile(`\nNoise .*\d%.*\nFinds .*\d%`).MatchString(o.stdout) {
		t.Errorf("got %s", o.stdout)
	}
	remembered, _ := filepath.Glob(filepath.Join(cache, "twinlap", "checked", "*"))
	if runtime.GOOS == "linux" && (len(remembered) == 1) != strings.Contains(o.stdout, "passed") {
		t.Errorf("it remembers %q after:\n%s", remembered, o.stdout)
	}
}
