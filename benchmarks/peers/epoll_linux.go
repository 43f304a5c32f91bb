package main

import (
	"bytes"
	"errors"
	"net"
	"net/netip"
	"runtime"
	"strconv"
	"strings"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// poller is an edge-triggered epoll instance, for the server and the baseline.
type poller struct {
	fd     int
	events [256]unix.EpollEvent
	buf    [64 << 10]byte
}

func newPoller() (*poller, error) {
	runtime.GOMAXPROCS(2) // one for the loop, which never lets go of it
	fd, err := unix.EpollCreate1(0)
	return &poller{fd: fd}, err
}

func (p *poller) add(fd int) error {
	if err := unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_NODELAY, 1); err != nil {
		return err
	}
	return unix.EpollCtl(p.fd, unix.EPOLL_CTL_ADD, fd, &unix.EpollEvent{Events: unix.EPOLLIN | unix.EPOLLOUT | unix.EPOLLET, Fd: int32(fd)})
}

func (p *poller) wait() []unix.EpollEvent {
	// A raw call bypasses Go's scheduler. It fails only when a signal interrupts it.
	n, _, _ := unix.RawSyscall6(unix.SYS_EPOLL_PWAIT, uintptr(p.fd), uintptr(unsafe.Pointer(&p.events)), uintptr(len(p.events)), ^uintptr(0), 0, 0)
	return p.events[:max(int(n), 0)]
}

// transfer is a raw sendto or recvfrom. Any error counts as no bytes.
func transfer(call uintptr, fd int32, p []byte) int {
	n, _, errno := unix.RawSyscall6(call, uintptr(fd), uintptr(unsafe.Pointer(&p[0])), uintptr(len(p)), unix.MSG_DONTWAIT|unix.MSG_NOSIGNAL, 0, 0)
	if errno != 0 {
		return 0
	}
	return int(n)
}

func (r *responder) servePlain(listener *net.TCPListener) error {
	p, err := newPoller()
	if err != nil {
		return err
	}
	file, err := listener.File()
	if err != nil {
		return err
	}
	defer file.Close()
	accepting := int(file.Fd())
	if err := errors.Join(unix.SetNonblock(accepting, true), p.add(accepting)); err != nil {
		return err
	}
	unsent, start := map[int32][]byte{}, time.Now()
	for {
		for _, event := range p.wait() {
			fd := event.Fd
			if int(fd) == accepting {
				for conn, _, err := unix.Accept(accepting); err == nil; conn, _, err = unix.Accept(accepting) {
					if err := p.add(conn); err != nil {
						return err
					}
				}
				continue
			}
			out, waiting := unsent[fd]
			if waiting {
				delete(unsent, fd)
			} else if event.Events&unix.EPOLLIN != 0 {
				out = r.answer(p.buf[:transfer(unix.SYS_RECVFROM, fd, p.buf[:])])
			}
			if len(out) == 0 {
				continue
			}
			if n := transfer(unix.SYS_SENDTO, fd, out); n < len(out) {
				unsent[fd] = out[n:]
			}
			now := int64(time.Since(start))
			r.first.CompareAndSwap(0, now)
			r.last.Store(now)
		}
	}
}

// bare is the cheapest possible client: it parses, times and counts nothing.
func bare(url, connections, depth string) error {
	host := strings.Trim(strings.TrimPrefix(url, "http://"), "/")
	addr, errAddr := netip.ParseAddrPort(host)
	n, errCount := strconv.Atoi(connections)
	repeat, errDepth := strconv.Atoi(depth)
	p, errPoller := newPoller()
	if err := errors.Join(errAddr, errCount, errDepth, errPoller); err != nil {
		return err
	}
	request := bytes.Repeat([]byte("GET / HTTP/1.1\r\nHost: "+host+"\r\n\r\n"), repeat)
	for range n {
		fd, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM, 0)
		if err != nil {
			return err
		}
		if err := errors.Join(unix.Connect(fd, &unix.SockaddrInet4{Port: int(addr.Port()), Addr: addr.Addr().As4()}), p.add(fd)); err != nil {
			return err
		}
		transfer(unix.SYS_SENDTO, int32(fd), request)
	}
	for {
		for _, event := range p.wait() {
			if event.Events&unix.EPOLLIN != 0 && transfer(unix.SYS_RECVFROM, event.Fd, p.buf[:]) > 0 {
				transfer(unix.SYS_SENDTO, event.Fd, request)
			}
		}
	}
}
