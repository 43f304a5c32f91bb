package proc

import (
	"bytes"
	"os"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

// clockTick is the unit of times in /proc, whatever the kernel's own tick.
const clockTick = 10 * time.Millisecond

// stat is what proc_pid_stat(5) says of a process or thread.
type stat struct {
	state         byte
	parent, group int
	// waited is the CPU time of the children that it has waited for, rounded down.
	waited time.Duration
	// started tells apart processes that have had the same ID.
	started int64
	// signal is what stopped it, if it is stopped and ours to inspect.
	signal unix.Signal
}

func procDir(pid int) string { return "/proc/" + strconv.Itoa(pid) }

func readStat(dir string) (s stat, ok bool) {
	var buf [1280]byte
	text := readSmall(dir+"/stat", buf[:])
	nameEnd := bytes.LastIndexByte(text, ')')
	if nameEnd < 0 {
		return s, false
	}
	number := 2
	for field := range bytes.FieldsSeq(text[nameEnd+1:]) {
		switch number++; number {
		case 3:
			s.state = field[0]
		case 4:
			s.parent = int(parseInt(field))
		case 5:
			s.group = int(parseInt(field))
		case 16, 17:
			s.waited += time.Duration(parseInt(field)) * clockTick
		case 22:
			s.started = parseInt(field)
		case 52:
			s.signal = unix.Signal(parseInt(field))
		}
	}
	// A dead (X) process's time has already been added to its parent's.
	return s, number >= 22 && s.state != 'X'
}

// peakResident is the most bytes that a process has held, or zero.
func peakResident(pid int) int64 {
	var buf [4096]byte
	_, rest, _ := bytes.Cut(readSmall(procDir(pid)+"/status", buf[:]), []byte("VmHWM:"))
	kilobytes, _, _ := bytes.Cut(rest, []byte("kB"))
	return parseInt(bytes.TrimSpace(kilobytes)) << 10
}

func parseInt(text []byte) int64 {
	n, _ := strconv.ParseInt(string(text), 10, 64)
	return n
}

// readSmall reads a file with half the system calls of os.ReadFile. It is empty on failure.
func readSmall(name string, buf []byte) []byte {
	fd, err := unix.Open(name, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	n, _ := unix.Read(fd, buf)
	_ = unix.Close(fd)
	return buf[:max(n, 0)]
}

// listIDs lists the processes or threads in a folder of /proc.
func listIDs(dir string) (ids []int) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if id, err := strconv.Atoi(entry.Name()); err == nil {
			ids = append(ids, id)
		}
	}
	return ids
}
