package proc

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"os/exec"
	"reflect"
	"strings"
	"sync"
	"time"

	"github.com/twinlap/twinlap/internal/redact"
)

const (
	// A panic or a compiler names the cause first, a server's log names it last.
	headBytes = 4 << 10
	tailBytes = 8 << 10
	// drainTimeout ends the wait for a pipe that is held open by a process that
	// left the group. It is long so that a starved machine loses no output.
	drainTimeout = 10 * time.Second
	// breaks are where output may be cut.
	breaks = " \t\n,"
)

// excerpt keeps the start and the end of whatever is written to it.
type excerpt struct {
	mu         sync.Mutex
	head, tail []byte
	total      int64
}

func (e *excerpt) Write(data []byte) (int, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.total += int64(len(data))
	n := min(len(data), headBytes-len(e.head))
	e.head = append(e.head, data[:n]...)
	e.tail = append(e.tail, lastBytes(data[n:])...)
	if len(e.tail) > 2*tailBytes {
		e.tail = append(e.tail[:0], lastBytes(e.tail)...)
	}
	return len(data), nil
}

func lastBytes(data []byte) []byte { return data[max(0, len(data)-tailBytes):] }

func (e *excerpt) String() string {
	e.mu.Lock()
	defer e.mu.Unlock()
	tail := lastBytes(e.tail)
	text := string(e.head) + string(tail)
	if e.total > int64(len(text)) {
		// The cuts fall between words, since half a secret would not be recognised.
		head := e.head[:cmp.Or(bytes.LastIndexAny(e.head, breaks)+1, len(e.head))]
		tail = tail[bytes.IndexAny(tail, breaks)+1:]
		text = fmt.Sprintf("%s\n[%d bytes left out]\n%s", bytes.TrimSpace(head), e.total-int64(len(head)+len(tail)), tail)
	}
	return redact.Output(strings.TrimSpace(strings.ToValidUTF8(text, "\uFFFD")))
}

// pipes carries a child's output to writers. Package exec can do so too, but
// its Wait then lasts until the last grandchild has closed them.
type pipes struct {
	readers, writers []*os.File
	copying          sync.WaitGroup
}

// drain points the outputs of cmd at pipes; those that are nil go to fallback.
func drain(cmd *exec.Cmd, fallback io.Writer) (*pipes, error) {
	if cmd.Stdout == nil {
		cmd.Stdout = fallback
	}
	if cmd.Stderr == nil {
		cmd.Stderr = fallback
	}
	shared := reflect.ValueOf(cmd.Stdout).Comparable() && cmd.Stdout == cmd.Stderr
	p := new(pipes)
	err := p.connect(&cmd.Stdout)
	if shared {
		cmd.Stderr = cmd.Stdout
	} else if err == nil {
		err = p.connect(&cmd.Stderr)
	}
	if err != nil {
		p.started()
		p.wait()
		return nil, err
	}
	return p, nil
}

func (p *pipes) connect(output *io.Writer) error {
	dst := *output
	if _, isFile := dst.(*os.File); isFile {
		return nil
	}
	r, w, err := os.Pipe()
	if err != nil {
		return err
	}
	p.readers, p.writers = append(p.readers, r), append(p.writers, w)
	*output = w
	p.copying.Go(func() {
		if _, err := io.Copy(dst, r); err != nil {
			// A child must never hang on a full pipe.
			_, _ = io.Copy(io.Discard, r)
		}
	})
	return nil
}

// started closes our copies of the write ends, so that readers see EOF when the child exits.
func (p *pipes) started() { closeAll(p.writers) }

func (p *pipes) wait() {
	timer := time.AfterFunc(drainTimeout, func() { closeAll(p.readers) })
	p.copying.Wait()
	timer.Stop()
	closeAll(p.readers)
}

func closeAll(files []*os.File) {
	for _, f := range files {
		_ = f.Close()
	}
}
