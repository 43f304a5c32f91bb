package transport

import (
	"encoding/binary"
	"errors"
	"net"
	"os"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// readSize takes a large response in few calls, and still fits a core's cache.
	readSize = 256 << 10
	// Sockets are read in groups, and only then written. A response's time is
	// then not taken after others' writes, which cost four times a read, and
	// writes that follow each other closely have to wake the server less often.
	groupSize = 32
	// The runtime takes a goroutine that has not yielded for 10 ms to be stuck.
	// It moves it to another thread and polls every 20 µs for a while, which
	// costs far more than yielding.
	yieldEvery = 8 * time.Millisecond
)

// epollLoop is edge-triggered: a request costs one sendto, one recvfrom and a
// share of one epoll_wait, and nothing is ever registered twice.
type epollLoop struct {
	epoll, timer, waker int
	armed               int64 // the deadline to which timer is set, or 0
	yielded             int64
	sockets             []*socket // by descriptor
	ready, spare        []*socket
	events              [maxEvents]unix.EpollEvent
	buf                 []byte
}

// New returns the fastest Loop that this system has.
func New() (Loop, error) {
	l := &epollLoop{buf: make([]byte, readSize)}
	var errs [3]error
	l.epoll, errs[0] = unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	// A timerfd has no slack, where epoll's own time-out is up to 1 ms late.
	l.timer, errs[1] = unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_NONBLOCK|unix.TFD_CLOEXEC)
	l.waker, errs[2] = unix.Eventfd(0, unix.EFD_NONBLOCK|unix.EFD_CLOEXEC)
	err := errors.Join(errs[:]...)
	if err == nil {
		// Each expiry and each write is a new edge, so neither is ever read.
		err = errors.Join(l.watch(l.timer, unix.EPOLLIN), l.watch(l.waker, unix.EPOLLIN))
	}
	if err != nil {
		l.Close()
		return nil, os.NewSyscallError("epoll", err)
	}
	return l, nil
}

func (l *epollLoop) watch(fd int, events uint32) error {
	return unix.EpollCtl(l.epoll, unix.EPOLL_CTL_ADD, fd, &unix.EpollEvent{Events: events | unix.EPOLLET, Fd: int32(fd)})
}

func (l *epollLoop) Dial(addr net.Addr, h Handler) Conn {
	s := &socket{loop: l, handler: h, addr: addr, fd: -1}
	if s.dialErr = s.connect(); s.dialErr != nil {
		l.enqueue(s, unix.EPOLLERR)
	}
	return s
}

func (l *epollLoop) enqueue(s *socket, events uint32) {
	if s.events == 0 {
		l.ready = append(l.ready, s)
	}
	s.events |= events
}

func (l *epollLoop) Wait(deadline int64) {
	now := Now()
	if now-l.yielded > int64(yieldEvery) {
		runtime.Gosched()
		now = Now()
		l.yielded = now
	}
	timeout := -1
	if len(l.ready) > 0 || deadline <= now || deadline != l.armed && !l.arm(deadline, now) {
		timeout = 0
	}
	// The only possible error is a signal, after which the caller comes back.
	n, _ := unix.EpollWait(l.epoll, l.events[:], timeout)
	// Sockets are looked up now: a handler may close one and reuse its descriptor.
	for _, event := range l.events[:max(n, 0)] {
		switch fd := int(event.Fd); fd {
		case l.timer:
			l.armed = 0
		case l.waker:
		default:
			l.enqueue(l.sockets[fd], event.Events)
		}
	}
}

// arm reports whether it set the timer.
func (l *epollLoop) arm(deadline, now int64) bool {
	if unix.TimerfdSettime(l.timer, 0, &unix.ItimerSpec{Value: unix.NsecToTimespec(deadline - now)}, nil) != nil {
		return false
	}
	l.armed = deadline
	return true
}

func (l *epollLoop) Dispatch() {
	batch := l.ready
	l.ready = l.spare[:0]
	for group := range slices.Chunk(batch, groupSize) {
		for _, s := range group {
			events := s.events
			s.events = 0
			if !s.closed {
				s.input(events)
			}
		}
		for _, s := range group {
			if !s.closed {
				s.output()
			}
		}
	}
	l.spare = batch
}

func (l *epollLoop) Wake() {
	_, _ = unix.Write(l.waker, binary.NativeEndian.AppendUint64(nil, 1)) // fails only after 2^64 calls
}

func (l *epollLoop) Close() {
	for _, fd := range []int{l.epoll, l.timer, l.waker} {
		if fd >= 0 {
			_ = unix.Close(fd)
		}
	}
}
