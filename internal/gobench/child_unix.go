//go:build unix

package gobench

import (
	"errors"
	"os"
	"os/exec"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// sharedClock is the memory from which a child corrects its clock.
type sharedClock struct {
	file   *os.File
	memory []byte
}

// counters has the layout that twinlapMapClock expects in the probe.
type counters struct{ frozen, stolen atomic.Int64 }

// inherit passes the pipes and a new clock to cmd, and returns their numbers there.
func inherit(cmd *exec.Cmd, orders, answers *os.File) (*sharedClock, string, error) {
	file, err := os.CreateTemp("", "twinlap-clock-")
	if err != nil {
		return nil, "", err
	}
	c := &sharedClock{file: file}
	const size = int(unsafe.Sizeof(counters{}))
	if err = errors.Join(os.Remove(file.Name()), file.Truncate(int64(size))); err == nil {
		c.memory, err = unix.Mmap(int(file.Fd()), 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	}
	cmd.ExtraFiles = []*os.File{orders, answers, c.file}
	return c, "3 4 5", err
}

// add tells a frozen child how much more time it has spent frozen, and lost to other programs.
func (c *sharedClock) add(frozen, stolen time.Duration) {
	shared := (*counters)(unsafe.Pointer(&c.memory[0]))
	shared.stolen.Add(int64(stolen))
	shared.frozen.Add(int64(frozen))
}

func (c *sharedClock) close() {
	if c != nil {
		_ = unix.Munmap(c.memory)
		_ = c.file.Close()
	}
}

// speaksWithin waits up to d for something to read. Go's own timers may add a
// millisecond to that.
func (c *child) speaksWithin(d time.Duration) bool {
	if c.lines.Buffered() > 0 {
		return true
	}
	raw, err := c.answers.SyscallConn()
	if err != nil {
		return true
	}
	ready := 1
	_ = raw.Control(func(fd uintptr) {
		for end := time.Now().Add(d); ; d = max(0, time.Until(end)) {
			ready, err = unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, int(d.Round(time.Millisecond).Milliseconds()))
			if !errors.Is(err, unix.EINTR) {
				return
			}
		}
	})
	return ready != 0
}
