package proc

import (
	"bytes"
	"slices"
	"time"
)

// births finds new processes. The kernel assigns IDs in order and exposes the
// latest, so one read usually shows that there are none. The children files in /proc
// would take a read for each thread, miss orphans, and are not in every kernel.
type births struct {
	latest int
	looked time.Time
	absent []absentID
}

// absentID is an assigned ID with no process. Most are threads or have exited, but
// a fork in progress gets its ID just before it becomes visible, so they are retried.
type absentID struct {
	id           int
	since, retry time.Time
}

// latestID is the ID that was last handed out, or zero if that is not shown.
func latestID() int {
	var buf [128]byte
	text := readSmall("/proc/sys/kernel/ns_last_pid", buf[:])
	if len(text) == 0 { // the second choice, since containers may fake it
		text = readSmall("/proc/loadavg", buf[:])
	}
	return int(parseInt(bytes.TrimSpace(text[bytes.LastIndexByte(text, ' ')+1:])))
}

// next lists the processes that have started since the last call, and perhaps others.
func (b *births) next(latest int, now time.Time) (pids []int) {
	const (
		manyIDs     = 4096             // listing /proc is cheaper than trying more
		fullCircle  = 10 * time.Second // the IDs may have come round to where they were
		longestFork = time.Second
	)
	first := b.latest + 1
	if latest == 0 || latest < b.latest || latest-b.latest > manyIDs || now.Sub(b.looked) > fullCircle {
		pids = listIDs("/proc")
		first = max(latest-64, 1) // forks that are under way
	}
	for id := first; id <= latest; id++ {
		b.absent = append(b.absent, absentID{id, now, now})
	}
	b.latest, b.looked = latest, now
	for i := range b.absent {
		a := &b.absent[i]
		if now.Before(a.retry) {
			continue
		}
		age := now.Sub(a.since)
		a.retry = now.Add(age)
		if _, err := cpuClock(a.id); err == nil { // a thread's ID names no such clock
			pids, a.id = append(pids, a.id), 0
		} else if age > longestFork {
			a.id = 0
		}
	}
	b.absent = slices.DeleteFunc(b.absent, func(a absentID) bool { return a.id == 0 })
	return pids
}
