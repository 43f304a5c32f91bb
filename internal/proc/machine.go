package proc

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Machine is the processors that this program may use.
type Machine struct {
	// CPUs is empty where threads cannot be pinned. Count then says how many there are.
	CPUs  []CPU
	Count int
	// Quota is how many CPUs' worth of time the cgroup allows, or zero for no limit.
	Quota float64
}

// CPU is one hardware thread.
type CPU struct {
	ID int
	// Core is the same for sibling threads.
	Core int
	// Capacity is the scheduler's rating and MaxFreq is in kHz; zero is unknown.
	Capacity, MaxFreq int
}

// ThisMachine reads the topology and the quota, as far as the system shows them.
func ThisMachine() Machine { return thisMachine() }

var thisMachine = sync.OnceValue(func() Machine {
	if cpus := CPUs(); len(cpus) > 0 {
		return readMachine(os.DirFS("/"), cpus)
	}
	return Machine{Count: runtime.NumCPU(), Quota: readQuota(os.DirFS("/"))}
})

func readMachine(root fs.FS, allowed []int) Machine {
	m := Machine{Count: len(allowed), Quota: readQuota(root)}
	for _, id := range allowed {
		number := func(name string, otherwise int) int {
			text := readText(root, fmt.Sprintf("sys/devices/system/cpu/cpu%d/%s", id, name))
			if end := strings.IndexAny(text, ",-"); end >= 0 { // of a list of CPUs, take the first
				text = text[:end]
			}
			if n, err := strconv.Atoi(text); err == nil {
				return n
			}
			return otherwise
		}
		m.CPUs = append(m.CPUs, CPU{
			ID:       id,
			Core:     number("topology/thread_siblings_list", id), // core_id repeats across sockets
			Capacity: number("cpu_capacity", 0),
			MaxFreq:  number("cpufreq/cpuinfo_max_freq", 0),
		})
	}
	return m
}

// readText returns nothing for a file that cannot be read.
func readText(root fs.FS, name string) string {
	data, _ := fs.ReadFile(root, name)
	return strings.TrimSpace(string(data))
}

// Cores is how many CPUs can be kept busy at once. A quota is rounded down,
// since going over it stops every thread until the next period.
func (m Machine) Cores() int {
	n := cmp.Or(len(m.CPUs), m.Count)
	if m.Quota > 0 {
		n = min(n, int(m.Quota))
	}
	return max(n, 1)
}

// Fast lists the CPUs of the fastest kind, or none where it cannot pin.
func (m Machine) Fast() []int {
	if len(m.CPUs) == 0 {
		return nil
	}
	return sortedIDs(m.kinds()[0])
}

// kinds groups the CPUs by speed, the fastest first.
func (m Machine) kinds() [][]CPU {
	// Some hybrid x86 machines give all their CPUs the same capacity.
	if kinds := groupBySpeed(m.CPUs, func(c CPU) int { return c.Capacity }); len(kinds) > 1 {
		return kinds
	}
	return groupBySpeed(m.CPUs, func(c CPU) int { return c.MaxFreq })
}

func groupBySpeed(cpus []CPU, speed func(CPU) int) (kinds [][]CPU) {
	// A core that boosts higher than its peers is only a few percent faster than them.
	const alike = 0.9
	if slices.ContainsFunc(cpus, func(c CPU) bool { return speed(c) == 0 }) {
		return [][]CPU{cpus}
	}
	top := 0
	for _, c := range slices.SortedStableFunc(slices.Values(cpus), func(a, b CPU) int { return speed(b) - speed(a) }) {
		if kinds == nil || float64(speed(c)) < alike*float64(top) {
			kinds, top = append(kinds, nil), speed(c)
		}
		kinds[len(kinds)-1] = append(kinds[len(kinds)-1], c)
	}
	return kinds
}

func sortedIDs(cpus []CPU) (ids []int) {
	for _, c := range cpus {
		ids = append(ids, c.ID)
	}
	slices.Sort(ids)
	return ids
}
