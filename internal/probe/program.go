package probe

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// The files that can be added to a command's main package. Their names sort early,
// so that they start before the package's own init functions.
const (
	// CountFile adds to the file that CountsEnv names, which ReadCounts reads.
	CountFile = "0twinlap-count.go"
	CountsEnv = "TWINLAP_COUNTS"
	// ProfileFile writes a profile into the folder that ProfilesEnv names: of
	// allocations if AllocRateEnv holds a runtime.MemProfileRate, and otherwise of CPU time.
	ProfileFile  = "0twinlap-profile.go"
	ProfilesEnv  = "TWINLAP_PROFILES"
	AllocRateEnv = "TWINLAP_ALLOC_RATE"
)

// Program returns the overlay that adds one of those files to the main package in dir.
func Program(goroot, dir, file string) (map[string][]byte, error) {
	if _, err := os.Stat(filepath.Join(goroot, "src", "internal", "runtime", "exithook")); err != nil {
		return nil, fmt.Errorf("the Go at %s lacks the exit hooks of Go 1.26 and 1.27", goroot)
	}
	files, err := overlay(goroot, nil, map[string]string{"exit": "runtime/metrics"})
	if err == nil {
		files[filepath.Join(dir, file)], err = sources.ReadFile("program/" + file + ".in")
	}
	return files, err
}

// Counts adds up what the processes of a program have reported.
type Counts struct {
	Processes     int
	Allocs, Bytes int64
	// Peak is the most memory that one of them held, or zero.
	Peak int64
	// Written is the size of the reports themselves.
	Written int64
}

// ReadCounts reads and removes a file of reports. There is none if no process got as far as its exit.
func ReadCounts(name string) (c Counts) {
	data, _ := os.ReadFile(name)
	_ = os.Remove(name)
	c.Written = int64(len(data))
	for line := range strings.Lines(string(data)) {
		var numbers [3]int64
		if fields := strings.Fields(line); len(fields) == len(numbers) {
			for i, field := range fields {
				numbers[i], _ = strconv.ParseInt(field, 10, 64)
			}
			c.Processes, c.Allocs, c.Bytes, c.Peak = c.Processes+1, c.Allocs+numbers[0], c.Bytes+numbers[1], max(c.Peak, numbers[2]<<10)
		}
	}
	return c
}
