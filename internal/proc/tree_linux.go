package proc

import (
	"slices"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// tree follows a command's descendants, and whatever else is in its group.
type tree struct {
	mu      sync.Mutex
	leader  *member
	members []*member // each after its parent
	byPid   map[int]*member
	births  births
	// orphans is the time of the members that ended with no parent in the tree.
	orphans time.Duration
	// exited is set before the leader's ID can pass to another process.
	exited bool
}

type member struct {
	pid int
	stat
	// own is its CPU time, and children that of its children that have ended.
	own, children time.Duration
	gone          bool
}

func newTree(pid int) *tree {
	leader := &member{pid: pid}
	return &tree{
		leader: leader, members: []*member{leader}, byPid: map[int]*member{pid: leader},
		births: births{latest: pid, looked: time.Now()},
	}
}

// TreeCPU is the processor time of the command and all its descendants, or false
// where that cannot be seen. It never falls, and is final once Done is closed.
//
// What a child uses between the last call and its end is known from its parent's
// account, which may lag by 20 ms in all. For an orphan that part is lost.
func (p *Process) TreeCPU() (time.Duration, bool) {
	if Portable() {
		return p.groupCPU.read(p)
	}
	t := p.tree
	t.mu.Lock()
	defer t.mu.Unlock()
	t.update()
	total := t.orphans
	for _, m := range t.members {
		total += m.own + m.children
	}
	return total, t.leader.state != 0
}

// TreeBusy reports whether any thread of the command or of its descendants is
// on a CPU or waiting for one.
func (p *Process) TreeBusy() bool {
	return !Portable() && p.tree.contains(func(m *member) bool {
		tasks := procDir(m.pid) + "/task/"
		return m.state == 'R' || slices.ContainsFunc(listIDs(tasks), func(id int) bool {
			s, _ := readStat(tasks + strconv.Itoa(id))
			return s.state == 'R'
		})
	})
}

// TreePids lists the command and those of its descendants that still run.
func (p *Process) TreePids() (pids []int) {
	p.tree.contains(func(m *member) bool {
		pids = append(pids, m.pid)
		return false
	})
	return pids
}

// TreePeak is the sum of the most bytes that each of TreePids has had resident, or
// zero where that cannot be seen. Pages that they share count for each.
func (p *Process) TreePeak() (peak float64) {
	if Portable() {
		return 0
	}
	for _, pid := range p.TreePids() {
		peak += float64(peakResident(pid))
	}
	return peak
}

// contains reports whether the command still runs, and has a member that matches.
func (t *tree) contains(matches func(*member) bool) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.update()
	return !t.exited && slices.ContainsFunc(t.members, matches)
}

// wait is cmd.Wait, with a last reading while the leader's clock still exists.
func (p *Process) wait() error {
	t := p.tree
	p.await(unix.WEXITED)
	t.mu.Lock()
	t.update()
	t.exited = true
	t.mu.Unlock()

	err := p.cmd.Wait()
	if state := p.cmd.ProcessState; state != nil { // this is not rounded to ticks
		t.mu.Lock()
		t.leader.children = max(t.leader.children, state.UserTime()+state.SystemTime()-t.leader.own)
		t.mu.Unlock()
	}
	return err
}

func (t *tree) update() {
	if t.exited {
		return
	}
	t.adopt(t.births.next(latestID(), time.Now()))
	// Read parents first: a child that is still alive afterwards cannot be counted twice.
	for _, m := range t.members {
		m.read()
	}
	for _, m := range slices.Backward(t.members[1:]) {
		if !m.gone {
			continue
		}
		if parent := t.byPid[m.parent]; parent != nil {
			parent.children += m.own + m.children
		} else {
			t.orphans += m.own + m.children
		}
		delete(t.byPid, m.pid)
	}
	t.members = slices.DeleteFunc(t.members, func(m *member) bool { return m.gone && m != t.leader })
	// Our sum lacks the children's last moments, and the kernel's is rounded down.
	// Both are lower bounds, so the greater is the better one.
	for _, m := range t.members {
		m.children = max(m.children, m.waited)
	}
}

// adopt adds those of the processes that belong to the tree.
func (t *tree) adopt(pids []int) {
	for _, pid := range pids {
		t.belongs(pid, pids)
	}
}

// belongs adds a process if need be, after its parent if that is new too.
func (t *tree) belongs(pid int, fresh []int) bool {
	if t.byPid[pid] != nil {
		return true
	}
	s, ok := readStat(procDir(pid))
	if !ok {
		return false
	}
	inGroup := s.group == t.leader.pid
	descends := t.byPid[s.parent] != nil || (inGroup || slices.Contains(fresh, s.parent)) && t.belongs(s.parent, fresh)
	if !inGroup && !descends {
		return false
	}
	t.byPid[pid] = &member{pid: pid, stat: s}
	t.members = append(t.members, t.byPid[pid])
	return true
}

func (m *member) read() {
	own, err := cpuClock(m.pid)
	s, ok := readStat(procDir(m.pid))
	switch {
	case err != nil, s.state == 'X', ok && m.state != 0 && s.started != m.started:
		m.gone = true
	case ok:
		m.stat, m.own = s, max(m.own, own)
	default: // it has just gone, or we are out of files
		_, err = cpuClock(m.pid)
		m.gone = err != nil
	}
}
