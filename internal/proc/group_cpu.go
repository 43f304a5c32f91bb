package proc

import (
	"sync"
	"time"
)

// groupCPU adds up the time of a process group, where its tree cannot be followed. It
// misses a child that leaves the group, and what an orphan has used once that has ended.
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
	leader, seen := p.CPU() // this alone is left once it has exited
	g.most = max(g.most, total, leader)
	return g.most, seen && ExactCPUClock()
}
