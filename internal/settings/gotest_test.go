package settings

import (
	"fmt"
	"strings"
	"testing"
)

func TestGoTestSpellings(t *testing.T) {
	flags := benchSet().FlagSet
	for given, want := range map[string]string{
		"-bench X -benchmem -run ^$ ./...":        "--bench=X ./...",
		"-bench=a=b -run=NONE -test.cpu 1,4 -h":   "--bench=a=b --cpu=1,4 -h",
		"-benchtime 1s -json -args -count 3":      "--benchtime=1s --json -- -count 3",
		"--bench -v --test --gate=false -- -race": "--bench=-v --test --gate=false -- -race",
		"-bench": "--bench",
	} {
		if got, err := FromGoTest(flags, strings.Fields(given)); strings.Join(got, " ") != want || err != nil {
			t.Errorf("%s: got %q, %v; want %s", given, got, err, want)
		}
	}
	for given, hint := range map[string]string{
		"-count 10": "--margin", "--count=10": "--margin", "-tags fast": "--variant v=-tags=fast", "-race": "--variant v=-race",
		"-gcflags=all=-B": "--variant v=-gcflags=all=-B", "-cpuprofile cpu.out": "--explain", "-timeout 1h": "--total",
		"-benchtime=100x": "--benchtime 100ms", "--benchtime 1x": "--benchtime 100ms", "-v": "--list", "-short": "-- -test.short",
		"-run TestParse": "--test",
	} {
		if _, err := FromGoTest(flags, strings.Fields(given)); !strings.Contains(fmt.Sprint(err), hint) {
			t.Errorf("%s: got %v, want a hint of %s", given, err, hint)
		}
	}
}
