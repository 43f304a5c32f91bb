package proc

import (
	"sync"
	"time"
)

// groupCPU sums the CPU time of a process group, for systems where the process tree cannot
// be followed. It misses children that leave the group, and orphans once they have exited.
type groupCPU struct {
	mu   sync.Mutex
	most time.Duration
}

func (g *groupCPU) read(p *Process) (time.Duration, bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	var total time.Duration
	for _, pid := range p.groupPids() {
		if own, children, err := cpuTimes(pid); err == nil {
			total += own + children
		}
	}
	leader, seen := p.CPU() // the only reading left after the command has exited
	g.most = max(g.most, total, leader)
	return g.most, seen && ExactCPUClock()
}
