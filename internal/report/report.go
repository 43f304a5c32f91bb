// Package report renders a saved run: as text, Markdown and HTML for people,
// and as JSON, CSV and benchfmt for programs. It measures nothing and knows
// nothing that the run does not hold.
package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/twinlap/twinlap/internal/result"
)

// Format names a way to render a run. It serves as a flag's value.
type Format string

// The formats.
const (
	Text     Format = "text"
	JSON     Format = "json"
	Markdown Format = "markdown"
	HTML     Format = "html"
	CSV      Format = "csv"
	Benchfmt Format = "benchfmt"
)

// Formats names every format, the default first.
func Formats() []string {
	return []string{string(Text), string(JSON), string(Markdown), string(HTML), string(CSV), string(Benchfmt)}
}

// ParseFormat checks the name of a format.
func ParseFormat(name string) (Format, error) {
	if lower := strings.ToLower(name); slices.Contains(Formats(), lower) {
		return Format(lower), nil
	}
	return "", fmt.Errorf("there is no format %q; choose from %s", name, strings.Join(Formats(), ", "))
}

// Options adapt a report to its reader.
type Options struct {
	// Color and Width are for text. A zero Width is 80 columns.
	Color bool
	Width int
	// Dir is the run's folder, against which text names the files saved with it.
	Dir string
	// Shown names the studies that text leaves out, since Study has shown them.
	Shown []string
}

// Render writes out a run.
func Render(run *result.Run, format Format, opts Options) ([]byte, error) {
	switch format {
	case Text:
		return renderText(outlineOf(run, opts).Sections, opts), nil
	case Markdown:
		return renderMarkdown(outlineOf(run, Options{})), nil
	case HTML:
		return renderHTML(outlineOf(run, Options{}))
	case CSV:
		return renderCSV(run)
	case Benchfmt:
		return renderBenchfmt(run)
	default:
		return renderJSON(run)
	}
}

// Study renders one study of a run as text, for while the others are measured.
func Study(run *result.Run, name string, opts Options) []byte {
	for _, p := range partsOf(run) {
		if p.Name == name {
			return append(renderText([]section{p.chapter()}, opts), '\n')
		}
	}
	return nil
}

// Caveats renders a run's warnings and failures alone, as text, for when the
// report itself goes to a program or a file.
func Caveats(run *result.Run, opts Options) []byte {
	return renderText([]section{{Remarks: slices.Concat(caveats(run), missing(run), untimed(run.Comparisons))}}, opts)
}

func renderJSON(run *result.Run) ([]byte, error) {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(run); err != nil {
		return nil, err
	}
	// JSON lets some characters stand that would steer a terminal, all from DEL up.
	data := b.Bytes()
	var out []byte
	for {
		i := slices.IndexFunc(data, func(c byte) bool { return c >= unicode.MaxASCII })
		if i < 0 {
			return append(out, data...), nil
		}
		r, size := utf8.DecodeRune(data[i:])
		if isControl(r) {
			out = fmt.Appendf(append(out, data[:i]...), `\u%04x`, r)
		} else {
			out = append(out, data[:i+size]...)
		}
		data = data[i+size:]
	}
}
