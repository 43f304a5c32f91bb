package proc

import (
	"cmp"
	"slices"
)

// Placement says which CPUs a server and its load generator use.
type Placement struct {
	// Server and Generator are nil when the two share all CPUs.
	Server, Generator []int
	// Cores is how many the server can use, and Workers how many the generator does.
	Cores, Workers int
}

// Shared reports whether the server and the generator use the same CPUs.
func (p Placement) Shared() bool { return p.Server == nil }

// Place divides the machine. The generator gets a third, being about three times
// as cheap per request as net/http. The CPUs are divided only if that leaves the
// server two: on one, lock contention and parallel speed-up would both vanish
// from the result. If forServer is positive, the server gets that many instead,
// provided that one is left.
func (m Machine) Place(forServer int) Placement {
	total := m.Cores()
	third := (total + 2) / 3
	least, most := 2, total-third
	if forServer > 0 {
		least, most = forServer, forServer
	}
	if len(m.CPUs) == 0 || most < least || most >= total {
		return Placement{Cores: total, Workers: third}
	}
	server := m.serverCPUs(least, most, third)
	rest := m.apartFrom(server)
	if len(rest) == 0 { // only siblings are left
		rest = slices.DeleteFunc(slices.Clone(m.CPUs), func(c CPU) bool { return slices.Contains(server, c) })
	}
	generator := spread(byCore(rest))[:min(len(rest), total-len(server))]
	return Placement{Server: sortedIDs(server), Generator: sortedIDs(generator), Cores: len(server), Workers: len(generator)}
}

// serverCPUs picks from least to most CPUs, of the fastest kind that has enough.
// It tries to leave forGenerator on other cores.
func (m Machine) serverCPUs(least, most, forGenerator int) []CPU {
	var cores [][]CPU
	for _, kind := range m.kinds() {
		// Prefer high-numbered cores, since CPU 0 tends to get the interrupts.
		own := byCore(kind)
		slices.SortFunc(own, func(a, b []CPU) int { return cmp.Or(len(b)-len(a), b[0].Core-a[0].Core) })
		if len(kind) >= least {
			cores, most = own, min(most, len(kind))
			break
		}
		cores = append(cores, own...) // should no kind have enough
	}
	if cpus := spread(cores)[:most]; most <= len(cores) && len(m.apartFrom(cpus)) >= forGenerator {
		return cpus
	}
	var cpus []CPU
	for _, core := range cores {
		more := append(slices.Clone(cpus), core[:min(len(core), most-len(cpus))]...)
		// The generator shares no core with the server, so taking one thread costs it the core.
		if len(cpus) >= least && len(m.apartFrom(more)) < forGenerator {
			break
		}
		cpus = more
	}
	return cpus
}

// apartFrom lists the CPUs that share no core with any of taken, the fastest first.
func (m Machine) apartFrom(taken []CPU) []CPU {
	cores := map[int]bool{}
	for _, c := range taken {
		cores[c.Core] = true
	}
	return slices.DeleteFunc(slices.Concat(m.kinds()...), func(c CPU) bool { return cores[c.Core] })
}

// byCore groups sibling threads, and keeps their order.
func byCore(cpus []CPU) (cores [][]CPU) {
	for _, c := range cpus {
		i := slices.IndexFunc(cores, func(core []CPU) bool { return core[0].Core == c.Core })
		if i < 0 {
			i, cores = len(cores), append(cores, nil)
		}
		cores[i] = append(cores[i], c)
	}
	return cores
}

// spread lists one thread of each core before their siblings.
func spread(cores [][]CPU) []CPU {
	var first, siblings []CPU
	for _, core := range cores {
		first, siblings = append(first, core[0]), append(siblings, core[1:]...)
	}
	return append(first, siblings...)
}
