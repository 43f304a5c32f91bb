package proc

import (
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
)

// Sockets lists the command's listening ports and peers, or false if the kernel hides them.
func (p *Process) Sockets() (s Sockets, ok bool) {
	if Portable() {
		return s, false
	}
	held := map[uint32]bool{}
	for _, pid := range p.TreePids() {
		for _, fd := range listIDs(procDir(pid) + "/fd") {
			target, _ := os.Readlink(fmt.Sprintf("%s/fd/%d", procDir(pid), fd))
			var inode uint32
			if _, err := fmt.Sscanf(target, "socket:[%d]", &inode); err == nil {
				held[inode] = true
			}
		}
	}
	tcp, err := netlink.SocketDiagTCP(unix.AF_INET)
	if err != nil && !errors.Is(err, netlink.ErrDumpInterrupted) {
		return s, false
	}
	tcp6, _ := netlink.SocketDiagTCP(unix.AF_INET6) // a kernel may lack IPv6
	tcp = slices.DeleteFunc(append(tcp, tcp6...), func(socket *netlink.Socket) bool { return !held[socket.INode] })
	for _, socket := range tcp {
		if socket.State == netlink.TCP_LISTEN {
			s.Ports = append(s.Ports, int(socket.ID.SourcePort))
		}
	}
	for _, socket := range tcp {
		from, to := int(socket.ID.SourcePort), int(socket.ID.DestinationPort)
		inward := slices.Contains(s.Ports, from) || socket.ID.Destination.IsLoopback() && slices.Contains(s.Ports, to)
		if socket.State == netlink.TCP_ESTABLISHED && !inward {
			s.Peers = append(s.Peers, net.JoinHostPort(socket.ID.Destination.String(), strconv.Itoa(to)))
		}
	}
	s.Peers = append(s.Peers, unixPeers(held)...)
	slices.Sort(s.Ports)
	slices.Sort(s.Peers)
	return Sockets{slices.Compact(s.Ports), slices.Compact(s.Peers)}, true
}

// unixPeers returns the paths that the held Unix stream sockets are connected to. The
// server's end of a connection has the path of its listener.
func unixPeers(held map[uint32]bool) (peers []string) {
	all, _ := netlink.UnixSocketDiagInfo()
	for _, end := range all {
		if end.DiagMsg.Type == unix.SOCK_STREAM && !held[end.DiagMsg.INode] && end.Name != nil && end.Peer != nil && held[*end.Peer] {
			peers = append(peers, unix.ByteSliceToString([]byte(*end.Name)))
		}
	}
	// Leave out abstract sockets, whose names are empty here, and journald, which only takes logs.
	return slices.DeleteFunc(peers, func(name string) bool { return name == "" || name == "/run/systemd/journal/stdout" })
}
