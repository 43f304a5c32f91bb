package cli

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/twinlap/twinlap/internal/report"
)

const (
	// redrawEvery keeps the terminal from taking CPU from a measurement.
	redrawEvery = 100 * time.Millisecond
	// logEvery shows that a job is alive without filling its log.
	logEvery = 10 * time.Second
)

// terminalWidth is zero unless f is a terminal that obeys control codes.
func terminalWidth(f *os.File) int {
	width, _, err := term.GetSize(int(f.Fd()))
	if err != nil || os.Getenv("TERM") == "dumb" || !enableControlCodes(f) {
		return 0
	}
	if width == 0 { // A pseudo-terminal that nobody gave a size.
		return 80
	}
	return width
}

// textOptions suit text to where it is going.
func textOptions(f *os.File) report.Options {
	// Tables need the lower width, and sentences are hard to read past the upper.
	const narrowest, widest = 80, 110
	width := terminalWidth(f)
	return report.Options{Color: width > 0 && os.Getenv("NO_COLOR") == "", Width: min(max(width, narrowest), widest)}
}

// progress tells of the work in hand on standard error: on a terminal in one
// line that is rewritten, and elsewhere in a plain line now and then. It is
// safe for concurrent use.
type progress struct {
	mu       sync.Mutex
	terminal bool
	closed   bool
	text     string
	// shown is when the status was last written, and pending is set while a
	// newer one waits its turn.
	shown   time.Time
	pending *time.Timer
}

func newProgress() *progress {
	p := &progress{terminal: terminalWidth(os.Stderr) > 0}
	if !p.terminal {
		p.shown = time.Now() // A short job logs no status at all.
	}
	return p
}

// status replaces the line that says what is happening now.
func (p *progress) status(text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed || text == p.text {
		return
	}
	p.text = text
	if p.pending != nil {
		return
	}
	every := logEvery
	if p.terminal {
		every = redrawEvery
	}
	p.pending = time.AfterFunc(every-time.Since(p.shown), func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.pending = nil
		if !p.closed {
			p.draw()
		}
	})
}

func (p *progress) draw() {
	p.shown = time.Now()
	text := report.OneLine(p.text)
	if p.terminal {
		// Text in the last column would wrap, and could not be rewritten.
		fmt.Fprint(os.Stderr, "\r"+report.Shorten(text, terminalWidth(os.Stderr)-1)+"\x1b[K")
	} else if strings.TrimSpace(text) != "" {
		fmt.Fprintln(os.Stderr, text)
	}
}

func (p *progress) erase() {
	if p.terminal && !p.closed {
		fmt.Fprint(os.Stderr, "\r\x1b[K")
	}
}

// line writes something that stays, above the status.
func (p *progress) line(text string) {
	p.above(func() { fmt.Fprintln(os.Stderr, report.Lines(text)) })
}

// above takes the status off the screen while write runs.
func (p *progress) above(write func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.erase()
	write()
	if p.terminal && !p.closed {
		p.draw()
	}
}

// close removes the status. It may be called more than once.
func (p *progress) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.erase()
	p.closed = true
}
