package reach

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// trapCodes holds an instruction that raises SIGTRAP.
var trapCodes = map[string][]byte{"amd64": {0xCC}, "arm64": {0x00, 0x00, 0x20, 0xD4}}

// Watch follows one process of the head. It puts a trap at the entry of each function
// of the change, in the process's memory, and takes it out when it is met.
type Watch struct {
	change *Change
	onHit  func()
	// The probe reports on theirs, and waits for an answer.
	ours, theirs *os.File
	following    sync.WaitGroup

	mu     sync.Mutex
	memory *os.File
	// code holds what each trap has replaced, and sprung the traps that arm has to set.
	code   map[uint64][]byte
	sprung []uint64
	hits   Hits
}

// Watch returns one that calls onHit for each hit. It must be closed.
func (c *Change) Watch(onHit func()) *Watch {
	return &Watch{change: c, onHit: onHit, code: map[uint64][]byte{}, sprung: slices.Collect(maps.Keys(c.traps))}
}

// Attach prepares a command that has three extra files already.
func (w *Watch) Attach(cmd *exec.Cmd) error {
	if trapCodes[w.change.head.Arch] == nil {
		return errors.New("traps are not known for " + w.change.head.Arch)
	}
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	_ = unix.SetNonblock(fds[0], true) // so that Close ends a read
	w.ours, w.theirs = os.NewFile(uintptr(fds[0]), "watch"), os.NewFile(uintptr(fds[1]), "watched")
	cmd.ExtraFiles, cmd.Env = append(cmd.ExtraFiles, w.theirs), append(cmd.Env, "TWINLAP_WATCH="+w.change.watched())
	return nil
}

// Follow begins to answer the command, once it has started. After a failure the process exits.
func (w *Watch) Follow(pid int) {
	_ = w.theirs.Close()
	watched := w.change.watched()
	w.following.Go(func() {
		defer w.ours.Close()
		for report := make([]byte, 8); ; {
			if _, err := io.ReadFull(w.ours, report); err != nil || !w.answer(pid, binary.NativeEndian.Uint64(report), watched) {
				return
			}
			_, _ = w.ours.Write(report[:1]) // if it has gone, the next read fails
		}
	})
}

// answer handles one report of the probe, and reports whether the process may go on. place
// is 0 at start-up, an offset into watched for a file, or else the address of a trap.
func (w *Watch) answer(pid int, place uint64, watched string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	var hits Hits
	var err error
	switch {
	case place == 0:
		if w.memory, err = os.OpenFile(fmt.Sprintf("/proc/%d/mem", pid), os.O_RDWR, 0); err == nil {
			err = w.arm()
		}
	case place < uint64(len(watched)):
		name, _, _ := strings.Cut(watched[place:], "/")
		hits.Changed = []string{w.change.files[name]}
	case w.code[place] == nil:
		err = errors.New("it has a breakpoint of its own")
	default:
		hits, w.sprung = w.change.traps[place], append(w.sprung, place)
		_, err = w.memory.WriteAt(w.code[place], int64(place))
	}
	if err != nil {
		hits.Doubt = "it cannot be watched: " + err.Error()
	}
	if w.hits = w.hits.With(hits); hits.Any() {
		w.onHit()
	}
	return err == nil
}

func (w *Watch) arm() error {
	trap := trapCodes[w.change.head.Arch]
	for _, address := range w.sprung {
		if w.code[address] == nil {
			w.code[address] = make([]byte, len(trap))
			if _, err := w.memory.ReadAt(w.code[address], int64(address)); err != nil {
				return err
			}
		}
		if _, err := w.memory.WriteAt(trap, int64(address)); err != nil {
			return err
		}
	}
	w.sprung = nil
	return nil
}

// Take returns the hits since the last call, and sets their traps again.
func (w *Watch) Take() Hits {
	w.mu.Lock()
	defer w.mu.Unlock()
	hits := w.hits
	if w.hits = (Hits{}); w.memory == nil || w.arm() != nil {
		w.hits.Doubt = "its traps could not be set"
	}
	return hits
}

// Close ends the watch, and with it any process that is still watched.
func (w *Watch) Close() {
	_, _ = w.ours.Close(), w.theirs.Close()
	w.following.Wait()
	_ = w.memory.Close()
}
