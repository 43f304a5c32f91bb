package proc

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sys/unix"
)

var allowedCPUs = sync.OnceValue(func() []int {
	var set unix.CPUSet
	if unix.SchedGetaffinity(0, &set) != nil {
		return nil
	}
	var cpus []int
	for cpu := 0; len(cpus) < set.Count(); cpu++ {
		if set.IsSet(cpu) {
			cpus = append(cpus, cpu)
		}
	}
	return cpus
})

// CPUs lists the CPUs that this program may use, or none where it cannot pin.
func CPUs() []int {
	if Portable() {
		return nil
	}
	return slices.Clone(allowedCPUs())
}

// PinThread confines the calling thread to cpus. The caller must have called
// runtime.LockOSThread, and must not unlock the thread while it is pinned.
func PinThread(cpus []int) error {
	allowedCPUs() // remember them while this thread still has them all
	return unix.SchedSetaffinity(0, cpuSet(cpus))
}

// Pin confines every thread of the command and its descendants to cpus. Those
// that start later inherit them.
func (p *Process) Pin(cpus []int) error {
	set := cpuSet(cpus)
	pinned := make(map[int]bool)
	// A thread that is not pinned yet may start another while we go through them.
	for more := true; more; {
		more = false
		var threads []int
		for _, pid := range p.TreePids() {
			threads = append(threads, listIDs(procDir(pid)+"/task")...)
		}
		for _, id := range threads {
			if pinned[id] {
				continue
			}
			if err := unix.SchedSetaffinity(id, set); err != nil && !errors.Is(err, unix.ESRCH) {
				return fmt.Errorf("pin to CPUs %v: %w", cpus, err)
			}
			pinned[id], more = true, true
		}
	}
	return nil
}

func cpuSet(cpus []int) *unix.CPUSet {
	var set unix.CPUSet
	for _, cpu := range cpus {
		set.Set(cpu)
	}
	return &set
}
