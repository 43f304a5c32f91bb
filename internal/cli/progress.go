package cli

import (
	"fmt"
	"os"
	"slices"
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

	eraseLine, eraseBelow = "\x1b[K", "\x1b[J"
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

// textOptions chooses the colour and width of text written to f.
func textOptions(f *os.File) report.Options {
	// Tables need the lower width, and sentences are hard to read past the upper.
	const narrowest, widest = 80, 110
	width := terminalWidth(f)
	return report.Options{Color: width > 0 && os.Getenv("NO_COLOR") == "", Width: min(max(width, narrowest), widest)}
}

// progress shows the current status on standard error: on a terminal in one
// line that is rewritten, perhaps with a chart below it, and elsewhere in a plain
// line now and then. It is safe for concurrent use.
type progress struct {
	mu       sync.Mutex
	terminal bool
	closed   bool
	text     string
	// chart goes below the text, and charted is set while one is on the screen.
	chart   []string
	charted bool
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
func (p *progress) status(text string) { p.statusWithChart(text, nil) }

func (p *progress) statusWithChart(text string, chart []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed || text == p.text && slices.Equal(chart, p.chart) {
		return
	}
	p.text, p.chart = text, chart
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
		fmt.Fprint(os.Stderr, p.frame(text))
	} else if strings.TrimSpace(text) != "" {
		fmt.Fprintln(os.Stderr, text)
	}
}

// frame is what replaces the status on a terminal. After a chart the cursor goes
// back to the top, so that a resize or a Ctrl-Z cannot make it erase other lines.
func (p *progress) frame(text string) string {
	// Text in the last column would wrap, and could not be rewritten.
	width := terminalWidth(os.Stderr) - 1
	frame, chart := "\r"+report.Shorten(text, width)+eraseLine, p.chart
	if _, height, _ := term.GetSize(int(os.Stderr.Fd())); height > 0 {
		chart = chart[:min(len(chart), height-1)]
	}
	for _, row := range chart {
		frame += "\r\n" + report.Shorten(row, width) + eraseLine
	}
	if p.charted {
		frame += eraseBelow
	}
	if p.charted = len(chart) > 0; p.charted {
		frame += fmt.Sprintf("\x1b[%dA\r", len(chart))
	}
	return frame
}

func (p *progress) erase() {
	if p.terminal && !p.closed {
		fmt.Fprint(os.Stderr, "\r"+eraseLine)
		if p.charted {
			fmt.Fprint(os.Stderr, eraseBelow)
		}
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
