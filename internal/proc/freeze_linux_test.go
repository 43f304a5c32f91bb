package proc

import (
	"slices"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func TestWakeOn(t *testing.T) {
	for _, c := range []struct {
		name          string
		threads, core int
		cpus, want    []int
	}{
		{"a lone thread", 1, 2, []int{4, 5, 8, 9}, []int{8}},
		{"as many as CPUs", 2, 1, []int{4, 5}, []int{5, 4}},
		{"more than CPUs", 3, 0, []int{4, 5}, []int{4, 5, 4}},
		{"CPUs to spare", 2, 0, []int{4, 5, 8, 9}, nil},
		{"a waiting process", 0, 0, []int{4, 5}, nil},
		{"one CPU", 1, 0, []int{4}, nil},
		{"unknown CPUs", 1, 0, nil, nil},
	} {
		if got := wakeOn(c.threads, c.cpus, c.core); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", c.name, got, c.want)
		}
	}
}

func TestRankGoesByTheLastSlice(t *testing.T) {
	earlier := Frozen{threads: ThreadTimes{1: {Ran: time.Second}, 2: {}}}
	f := Frozen{running: []int{1, 2, 3}, threads: ThreadTimes{1: {Ran: time.Second + 1}, 2: {Ran: 2}, 3: {Ran: 3}}}
	f.Rank(earlier)
	if want := []int{3, 2, 1}; !slices.Equal(f.running, want) {
		t.Errorf("got %v, want %v", f.running, want)
	}
}

func TestThawKeepsTheAllowedCPUs(t *testing.T) {
	cpus := CPUs()
	if len(cpus) < 2 {
		t.Skip("needs two CPUs")
	}
	p := start(t, Shell("while :; do :; done"))
	eventually(t, "it is in its loop", func() bool {
		used, _ := p.CPU()
		return used > 50*time.Millisecond
	})
	for _, allowed := range [][]int{cpus, cpus[:1]} {
		if err := p.Pin(allowed); err != nil {
			t.Fatal(err)
		}
		p.Thaw(p.Freeze(), 1)
		var got unix.CPUSet
		if err := unix.SchedGetaffinity(p.Pid(), &got); err != nil || got != *cpuSet(allowed) {
			t.Errorf("allowed %v before, and %d CPUs after: %v", allowed, got.Count(), err)
		}
	}
}
