package proc

// Sockets is what a command and its descendants have open.
type Sockets struct {
	// Ports are the TCP ports on which they listen.
	Ports []int
	// Peers are the addresses of the outside servers to which they are connected.
	Peers []string
}
