package proc

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
)

// madeUp has fast cores of so many threads each, and then slow cores of one.
func madeUp(fast, threads, slow int, quota float64) Machine {
	m := Machine{Quota: quota}
	for id := range fast * threads {
		m.CPUs = append(m.CPUs, CPU{ID: id, Core: id % fast, MaxFreq: 5000 + id%fast%2*200})
	}
	for range slow {
		m.CPUs = append(m.CPUs, CPU{ID: len(m.CPUs), Core: len(m.CPUs), MaxFreq: 3800})
	}
	return m
}

func TestPlace(t *testing.T) {
	for name, c := range map[string]struct {
		Machine
		forServer int
		want      Placement
	}{
		"cannot pin":        {Machine{Count: 8}, 2, Placement{nil, nil, 8, 3}},
		"two":               {madeUp(2, 1, 0, 0), 0, Placement{nil, nil, 2, 1}},
		"one of two":        {madeUp(2, 1, 0, 0), 1, Placement{[]int{1}, []int{0}, 1, 1}},
		"three":             {madeUp(3, 1, 0, 0), 0, Placement{[]int{1, 2}, []int{0}, 2, 1}},
		"all asked for":     {madeUp(4, 1, 0, 0), 4, Placement{nil, nil, 4, 2}},
		"siblings":          {madeUp(2, 2, 0, 0), 0, Placement{[]int{1, 3}, []int{0, 2}, 2, 2}},
		"whole cores":       {madeUp(4, 2, 0, 0), 0, Placement{[]int{2, 3, 6, 7}, []int{0, 1, 4, 5}, 4, 4}},
		"an idle sibling":   {madeUp(2, 2, 0, 0), 1, Placement{[]int{1}, []int{0, 2}, 1, 2}},
		"only a sibling":    {madeUp(2, 2, 0, 0), 3, Placement{[]int{0, 1, 3}, []int{2}, 3, 1}},
		"hybrid":            {madeUp(2, 2, 4, 0), 0, Placement{[]int{0, 1, 2, 3}, []int{4, 5, 6, 7}, 4, 4}},
		"a lone fast core":  {madeUp(1, 1, 3, 0), 0, Placement{[]int{2, 3}, []int{0, 1}, 2, 2}},
		"half a CPU":        {madeUp(64, 1, 0, 0.5), 0, Placement{nil, nil, 1, 1}},
		"a quota of two":    {madeUp(64, 1, 0, 2), 0, Placement{nil, nil, 2, 1}},
		"a quota with room": {madeUp(8, 2, 0, 3.5), 0, Placement{[]int{6, 7}, []int{1}, 2, 1}},
	} {
		if got := c.Place(c.forServer); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestPlaceOnRandomMachines(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		m := madeUp(1+rng.IntN(12), 1<<rng.IntN(3), rng.IntN(2)*rng.IntN(9), float64(rng.IntN(2)*rng.IntN(40))/2)
		m.CPUs = slices.DeleteFunc(m.CPUs, func(c CPU) bool { return c.ID > 0 && rng.IntN(8) == 0 })
		asked, total := rng.IntN(2)*rng.IntN(12), m.Cores()
		p := m.Place(asked)
		check := func(holds bool, what string) {
			t.Helper()
			if !holds {
				t.Fatalf("%s: %+v for %d of %+v", what, p, asked, m)
			}
		}
		check(p.Shared() == (asked >= total || asked == 0 && total < 3), "shared only if it must be")
		if p.Shared() {
			check(p.Cores == total && p.Workers >= 1 && p.Generator == nil, "all is shared")
			continue
		}
		check(p.Cores == len(p.Server) && p.Workers == len(p.Generator) && p.Workers > 0, "the counts match")
		check(p.Cores+p.Workers <= total, "it fits the quota")
		check(p.Cores == asked || asked == 0 && p.Cores >= 2, "the server has its due")

		var server, generator []CPU
		fast := 0
		for _, c := range m.CPUs {
			if slices.Contains(p.Server, c.ID) {
				server = append(server, c)
				fast += c.MaxFreq / 5000
			} else if slices.Contains(p.Generator, c.ID) {
				generator = append(generator, c)
			}
		}
		check(len(server) == p.Cores && len(generator) == p.Workers, "the CPUs are allowed and distinct")
		check(fast == p.Cores || len(m.Fast()) < max(asked, 2), "the server's are fast")
		smallest := len(m.CPUs)
		for _, core := range byCore(m.CPUs) {
			smallest = min(smallest, len(core))
		}
		apart := len(byCore(server))+len(byCore(generator)) == len(byCore(slices.Concat(server, generator)))
		check(apart || p.Cores > len(m.CPUs)-smallest || len(m.kinds()) > 1 && fast < p.Cores, "no core is shared")
	}
}
