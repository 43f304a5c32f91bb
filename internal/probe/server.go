package probe

import (
	"context"
	_ "embed" // for the overlay
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"
)

// ServerSource is the file to add to a server's main package.
//
//go:embed server_overlay.go.txt
var ServerSource []byte

// ServerFile is its name. That sorts early, so that the probe starts before the
// package's own init functions.
const ServerFile = "0twinlap-probe.go"

// answerTimeout is how long a server may take over one question. The slowest
// is a collection of a large heap on a busy machine.
const answerTimeout = time.Minute

// Server talks to the probe inside one process. The channel is a pair of
// inherited pipes, which nobody else can reach. Once an answer has been
// given up on, every later question fails.
type Server struct {
	commands, replies *os.File
	// childEnds are ours to close once the process has them.
	childEnds []*os.File
	decoder   *json.Decoder
	// abandoned is set while a reader may still hold the decoder, waiting for an
	// answer that would be taken for the next one.
	abandoned error
}

// Counters is what a server's runtime has done since Begin.
type Counters struct {
	Bytes, Allocs, Cycles float64
	// GCPause and OtherPause are seconds with the world stopped, and SchedP99
	// is how long runnable goroutines waited. Go before 1.22 lacks some.
	GCPause              float64
	OtherPause, SchedP99 *float64
	// Heap, HeapGoal and Peak are bytes: in use now, at which the next cycle is
	// due to end, and most ever resident.
	Heap, HeapGoal, Peak float64
}

// AttachServer prepares cmd, whose Env must be set, for a talk with its probe.
func AttachServer(cmd *exec.Cmd) (*Server, error) {
	childIn, commands, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	replies, childOut, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, childIn.Close(), commands.Close())
	}
	s := &Server{commands: commands, replies: replies, childEnds: []*os.File{childIn, childOut}, decoder: json.NewDecoder(replies)}
	cmd.Env = append(cmd.Env, fmt.Sprintf("TWINLAP_SERVER_PROBE=%d %d", handDown(cmd, childIn), handDown(cmd, childOut)))
	return s, nil
}

// Handshake waits until the probe in the started process has announced itself.
func (s *Server) Handshake(ctx context.Context) error {
	s.closeChildEnds()
	return s.receive(ctx, nil)
}

// Close releases the pipes.
func (s *Server) Close() {
	s.closeChildEnds()
	_ = s.commands.Close()
	_ = s.replies.Close()
}

func (s *Server) closeChildEnds() {
	for _, f := range s.childEnds {
		_ = f.Close()
	}
	s.childEnds = nil
}

// Begin sets the counters to zero. Like Counters, it briefly stops the world.
func (s *Server) Begin(ctx context.Context) error { return s.ask(ctx, 'b', nil) }

// Counters reads the counters. Begin must have been called.
func (s *Server) Counters(ctx context.Context) (c Counters, err error) {
	err = s.ask(ctx, 'e', &c)
	return c, err
}

// Ports lists the ports that the process itself has bound.
func (s *Server) Ports(ctx context.Context) (ports []int, err error) {
	err = s.ask(ctx, 'l', &ports)
	return ports, err
}

// Helped reports whether other processes may be working for this one: whether it
// has made a connection that is still open or, on Linux, has had a child.
func (s *Server) Helped(ctx context.Context) (helped bool, err error) {
	err = s.ask(ctx, 'h', &helped)
	return helped, err
}

// Collect runs one garbage collection to its end.
func (s *Server) Collect(ctx context.Context) error { return s.ask(ctx, 'g', nil) }

// StartCPUProfile starts the profile that StopCPUProfile returns.
func (s *Server) StartCPUProfile(ctx context.Context) error { return s.ask(ctx, 'p', nil) }

// StopCPUProfile returns the CPU profile, as gzipped pprof.
func (s *Server) StopCPUProfile(ctx context.Context) (profile []byte, err error) {
	err = s.ask(ctx, 'P', &profile)
	return profile, err
}

// AllocProfile returns the allocations up to now, as gzipped pprof. From the
// first call on, the server records every one, which slows it severalfold.
func (s *Server) AllocProfile(ctx context.Context) (profile []byte, err error) {
	err = s.ask(ctx, 'a', &profile)
	return profile, err
}

func (s *Server) ask(ctx context.Context, command byte, value any) error {
	if s.abandoned != nil {
		return s.abandoned
	}
	if _, err := s.commands.Write([]byte{command}); err != nil {
		return fmt.Errorf("the probe in the server is gone: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	return s.receive(ctx, value)
}

func (s *Server) receive(ctx context.Context, value any) error {
	// Pipes have no deadlines on Windows, so the read is left to a goroutine.
	var reply struct {
		Value json.RawMessage
		Error string
	}
	done := make(chan error, 1)
	go func() { done <- s.decoder.Decode(&reply) }()
	select {
	case <-ctx.Done():
		s.abandoned = fmt.Errorf("the probe in the server does not answer: %w", ctx.Err())
		return s.abandoned
	case err := <-done:
		switch {
		case err != nil:
			return fmt.Errorf("the probe in the server is gone: %w", err)
		case reply.Error != "":
			return errors.New(reply.Error)
		case value == nil:
			return nil
		}
		return json.Unmarshal(reply.Value, value)
	}
}
