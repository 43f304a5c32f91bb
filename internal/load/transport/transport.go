// Package transport moves bytes over many connections for one goroutine. It
// knows nothing of HTTP. On Linux it is an epoll loop; elsewhere, package net.
package transport

import (
	"net"
	"time"
)

// Loop owns a set of connections. Only Wake may be called from a goroutine
// other than its owner.
type Loop interface {
	// Dial starts to connect to a *net.TCPAddr or *net.UnixAddr. Like every
	// other outcome, a failure reaches the handler during a later Dispatch.
	Dial(addr net.Addr, h Handler) Conn
	// Wait blocks until there are events, Wake is called or Now reaches deadline.
	Wait(deadline int64)
	// Dispatch hands the events that Wait found to their handlers.
	Dispatch()
	Wake()
	// Close frees the loop. Its connections must be closed first.
	Close()
}

// Handler hears of one connection, until Closed or the connection's own Close.
type Handler interface {
	// Received is given bytes that are valid until it returns.
	Received(data []byte)
	// Writable is called once connected, after each run of Received that did
	// not end in Closed, and when the connection is no longer Full.
	Writable()
	// Closed is given io.EOF for an orderly end. The socket is already freed.
	Closed(err error)
}

// Conn is one connection. Its methods never block or call the handler.
type Conn interface {
	// Write sends p, and keeps a copy of what the system does not take at
	// once. An error shows as Closed, after any bytes that had arrived.
	Write(p []byte)
	// Full reports whether such a copy is waiting.
	Full() bool
	// Sending reports whether the system has yet to take some of what was written.
	// Writable follows when it has.
	Sending() bool
	// Skip says that only the number of the next n bytes matters, so Received
	// may be given any bytes in their place.
	Skip(n int64)
	Close()
}

var epoch = time.Now()

// Time converts a value of Now to a calendar time.
func Time(now int64) time.Time { return epoch.Add(time.Duration(now)) }

// maxEvents bounds one Dispatch to a millisecond or two, so that the owner
// gets back to its deadlines however many connections there are.
const maxEvents = 256
