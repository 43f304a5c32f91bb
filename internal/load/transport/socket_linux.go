package transport

import (
	"io"
	"net"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	hangUp = unix.EPOLLRDHUP | unix.EPOLLHUP | unix.EPOLLERR
	// maxReads in one turn keep an endless response from starving other sockets.
	maxReads = 8
	// Below minSkip bytes, the copy that skipping saves costs less than the
	// extra call needed to read what follows.
	minSkip = 16 << 10
)

// socket is a non-blocking connection in an epollLoop.
type socket struct {
	loop    *epollLoop
	handler Handler
	fd      int
	events  uint32 // waiting for Dispatch
	skip    int64
	unsent  []byte

	connected, closed, tcp bool
	addr                   net.Addr
	dialErr                error
}

func (s *socket) connect() error {
	family, to := sockaddr(s.addr)
	fd, err := unix.Socket(family, unix.SOCK_STREAM|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	l := s.loop
	for len(l.sockets) <= fd {
		l.sockets = append(l.sockets, nil)
	}
	s.fd, s.tcp, l.sockets[fd] = fd, family != unix.AF_UNIX, s
	if s.tcp {
		if err := unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_NODELAY, 1); err != nil {
			return err
		}
	}
	if err := unix.Connect(fd, to); err != nil && err != unix.EINPROGRESS {
		return err
	}
	return l.watch(fd, unix.EPOLLIN|unix.EPOLLOUT|unix.EPOLLRDHUP)
}

func sockaddr(addr net.Addr) (family int, sa unix.Sockaddr) {
	tcp, ok := addr.(*net.TCPAddr)
	if !ok {
		return unix.AF_UNIX, &unix.SockaddrUnix{Name: addr.String()}
	}
	if ip := tcp.IP.To4(); ip != nil {
		return unix.AF_INET, &unix.SockaddrInet4{Port: tcp.Port, Addr: [4]byte(ip)}
	}
	v6 := &unix.SockaddrInet6{Port: tcp.Port, Addr: [16]byte(tcp.IP)}
	if tcp.Zone != "" {
		if link, err := net.InterfaceByName(tcp.Zone); err == nil {
			v6.ZoneId = uint32(link.Index)
		}
	}
	return unix.AF_INET6, v6
}

func (s *socket) input(events uint32) {
	if !s.connected {
		if s.dialErr == nil && events&unix.EPOLLERR != 0 {
			if code, _ := unix.GetsockoptInt(s.fd, unix.SOL_SOCKET, unix.SO_ERROR); code != 0 {
				s.dialErr = unix.Errno(code)
			}
		}
		if s.dialErr != nil {
			s.fail("dial", os.NewSyscallError("connect", s.dialErr))
			return
		}
		s.connected = true
		if s.handler.Writable(); s.closed {
			return
		}
	}
	if events&(unix.EPOLLIN|hangUp) != 0 {
		s.read(events)
	}
}

func (s *socket) output() {
	if len(s.unsent) > 0 {
		s.unsent = s.unsent[:copy(s.unsent, s.unsent[s.send(s.unsent):])]
	}
	s.handler.Writable()
}

// read delivers what has arrived.
func (s *socket) read(events uint32) {
	for range maxReads {
		buf, flags := s.loop.buf, 0
		if s.skip >= minSkip && s.tcp {
			// On TCP, MSG_TRUNC drops the bytes in the kernel without copying them.
			buf, flags = buf[:min(s.skip, readSize)], unix.MSG_TRUNC
		}
		n, errno := transfer(unix.SYS_RECVFROM, s.fd, buf, flags)
		switch {
		case errno == unix.EAGAIN:
			return
		case errno != 0:
			s.fail("read", errno)
			return
		case n == 0:
			s.Close()
			s.handler.Closed(io.EOF)
			return
		}
		s.skip = 0
		if s.handler.Received(buf[:n]); s.closed {
			return
		}
		// A short read emptied the socket; asking again would only say EAGAIN.
		if n < len(buf) && events&hangUp == 0 {
			return
		}
	}
	s.loop.enqueue(s, events)
}

// transfer is sendto or recvfrom. They cannot block, so the scheduler is not told.
func transfer(call uintptr, fd int, p []byte, flags int) (int, unix.Errno) {
	n, _, errno := unix.RawSyscall6(call, uintptr(fd), uintptr(unsafe.Pointer(unsafe.SliceData(p))), uintptr(len(p)), uintptr(flags), 0, 0)
	return int(n), errno
}

// send returns how much of p the system took. A broken socket takes nothing,
// and epoll reports it.
func (s *socket) send(p []byte) int {
	n, errno := transfer(unix.SYS_SENDTO, s.fd, p, unix.MSG_NOSIGNAL)
	if errno != 0 {
		return 0
	}
	return n
}

func (s *socket) Write(p []byte) {
	if len(s.unsent) == 0 && !s.closed {
		p = p[s.send(p):]
	}
	if len(p) > 0 {
		s.unsent = append(s.unsent, p...)
	}
}

func (s *socket) Full() bool    { return len(s.unsent) > 0 }
func (s *socket) Sending() bool { return s.Full() }
func (s *socket) Skip(n int64)  { s.skip = n }

func (s *socket) fail(op string, err error) {
	s.Close()
	s.handler.Closed(&net.OpError{Op: op, Net: s.addr.Network(), Addr: s.addr, Err: err})
}

func (s *socket) Close() {
	if !s.closed && s.fd >= 0 {
		// Closing alone would leave it in epoll while a starting child holds a copy.
		_ = unix.EpollCtl(s.loop.epoll, unix.EPOLL_CTL_DEL, s.fd, nil)
		_ = unix.Close(s.fd)
		s.loop.sockets[s.fd] = nil
	}
	s.closed = true
}
