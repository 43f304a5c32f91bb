package proc

import (
	"bytes"
	"sync"
	"time"
)

// Ledger shares out the CPU time of a server's children among accounts.
type Ledger struct {
	parent  int
	account func(title string) (name string, known bool)

	mu       sync.Mutex
	births   births
	children map[int]*ledgerChild
	totals   map[string]time.Duration
	// settled is how much of the ended children's time has been put in some account.
	settled   time.Duration
	lastAsked string
}

type ledgerChild struct {
	account string
	known   bool
	used    time.Duration
}

// NewLedger follows the command's children. account maps a child's title, as ps shows
// it, to an account's name; it is called again for that child until it returns true.
func (p *Process) NewLedger(account func(title string) (name string, known bool)) *Ledger {
	return &Ledger{parent: p.Pid(), account: account, children: map[int]*ledgerChild{}, totals: map[string]time.Duration{}}
}

// CPU is an account's processor time, or false where that cannot be seen. It never falls.
//
// The time that a child uses between the last call and its exit shows only in the parent's
// total for all children, which may lag by 20 ms. It is charged to name if the previous
// call asked for name too, since that account is then the one being measured.
func (l *Ledger) CPU(name string) (time.Duration, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	// Read the parent first: a child that is still alive afterwards cannot be counted twice.
	parent, ok := readStat(procDir(l.parent))
	l.adopt()
	for pid, child := range l.children {
		l.charge(pid, child)
	}
	if unseen := parent.waited - l.settled; unseen > 0 {
		if l.settled += unseen; name == l.lastAsked {
			l.totals[name] += unseen
		}
	}
	l.lastAsked = name
	return l.totals[name], ok
}

func (l *Ledger) adopt() {
	for _, pid := range l.births.next(latestID(), time.Now()) {
		if s, ok := readStat(procDir(pid)); ok && s.parent == l.parent && l.children[pid] == nil {
			l.children[pid] = new(ledgerChild)
		}
	}
}

func (l *Ledger) charge(pid int, child *ledgerChild) {
	used, err := cpuClock(pid)
	if err != nil || used < child.used { // it has ended, and its ID may be another's
		l.settled += child.used
		delete(l.children, pid)
		return
	}
	if !child.known {
		var buf [256]byte
		title, _, _ := bytes.Cut(readSmall(procDir(pid)+"/cmdline", buf[:]), []byte{0})
		child.account, child.known = l.account(string(title))
	}
	if child.known {
		l.totals[child.account] += used - child.used
		child.used = used
	}
}
