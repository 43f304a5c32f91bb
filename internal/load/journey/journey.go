// Package journey reads files in Hurl's format, and walks their steps: it makes each
// request and judges each response. It touches no socket.
package journey

import (
	"fmt"
	"strings"
	"time"

	"github.com/twinlap/twinlap/internal/load/targets"
	"github.com/twinlap/twinlap/internal/load/template"
	"github.com/twinlap/twinlap/internal/redact"
	"github.com/twinlap/twinlap/internal/usage"
)

const (
	// MaxBody is the most of a response that a capture or an assert can read.
	MaxBody = 16 << 20
	// maxSteps is the most steps that can each have their own results.
	maxSteps = 100
	// maxText limits a file's size, and maxFilled the bytes that variables and body files add.
	maxText   = 4 << 20
	maxFilled = 256 << 20
)

// File is a journey with all that it needs from the disk. It survives encoding as JSON.
type File struct {
	Name string `json:"name"`
	Text string `json:"text"`
	// Bodies holds the files that Text names.
	Bodies map[string][]byte `json:"bodies,omitempty"`
}

// Script is a File that has been parsed. Walkers share it and never change it.
type Script struct {
	Steps []*Step

	name string
	rows template.Rows
	// slots is how many values a walk holds: a row's, and then one for each capture.
	slots int
}

// Step is one request and what is expected of its response.
type Step struct {
	// Target has the method, and as its URL the server. WrittenURL has its places unfilled.
	Target     targets.Target
	WrittenURL string
	// Delay is the pause before it.
	Delay time.Duration
	// ReadsBody is set if a capture or an assert needs the response's body.
	ReadsBody bool
	// StatesStatus is set if the file says which status to expect.
	StatesStatus bool

	line int
	// url is the path, or the whole URL if wholeURL is set.
	url      template.Template
	wholeURL bool
	query    *template.Template
	headers  []field
	cookies  []field
	// login is "user:password".
	login       *template.Template
	body        body
	contentType string
	// uses are the values that the request holds.
	uses []use

	follows, trusts, compressed bool
	maxRedirects                int

	// A zero status or an empty version accepts any. statusLine is their line in the file.
	status, statusLine int
	version            string
	checks             []check
}

type field struct {
	name  string
	value template.Template
}

// body is fixed unless it has a template.
type body struct {
	fixed    []byte
	template *template.Template
}

// use is a place for a value. bare is set where it stands in JSON without quotes.
type use struct {
	name       string
	slot, line int
	bare       bool
}

// Read reads a journey, and with readBody the files that it names.
func Read(name, text string, in template.Inputs, readBody func(name string) ([]byte, error)) (File, *Script, error) {
	text, err := template.Lines(name, text)
	if err != nil {
		return File{}, nil, err
	}
	f := File{Name: name, Text: text, Bodies: map[string][]byte{}}
	script, err := f.parse(in, func(name string) (data []byte, err error) {
		data, known := f.Bodies[name]
		if !known {
			data, err = readBody(name)
			f.Bodies[name] = data
		}
		return data, err
	})
	return f, script, err
}

// Parse reads nothing from the disk.
func (f File) Parse(in template.Inputs) (*Script, error) {
	return f.parse(in, func(name string) ([]byte, error) {
		if data, ok := f.Bodies[name]; ok {
			return data, nil
		}
		return nil, fmt.Errorf("%s did not come with the journey", name)
	})
}

func (f File) parse(in template.Inputs, readBody func(string) ([]byte, error)) (*Script, error) {
	if len(f.Text) > maxText {
		return nil, usage.Errorf("%s is over the limit of %d MB: move large bodies to files, as in 'file,data.json;'", f.Name, maxText>>20)
	}
	script := &Script{name: f.Name, rows: in.Rows, slots: len(in.Columns)}
	p := parser{scanner: scanner{rest: f.Text, line: 1}, script: script, inputs: in, bound: map[string]binding{}, readBody: readBody}
	for p.nextLine(); p.rest != ""; p.nextLine() {
		if len(script.Steps) == maxSteps {
			p.fail("a journey has at most %d steps: split it", maxSteps)
		}
		p.step = &Step{line: p.line, maxRedirects: defaultRedirects}
		p.request()
		p.response()
		script.Steps = append(script.Steps, p.step)
	}
	switch {
	case p.err != nil:
		return nil, usage.Errorf("%s:%d: %w", f.Name, p.errLine, p.err)
	case len(script.Steps) == 0:
		return nil, usage.Errorf("%s has no request: begin with a line such as 'GET http://localhost:8080/'", f.Name)
	}
	return script, nil
}

// HideSecrets has the file's contents masked wherever a server's answer is quoted.
func (f File) HideSecrets() {
	for line := range strings.Lines(f.Text) {
		if name, value, ok := strings.Cut(line, ":"); ok && !strings.Contains(name, " ") {
			redact.Header(name, strings.TrimSpace(value))
		}
		if !requestLine().MatchString(line) { // hiding a request line would mask its host and path in logs
			redact.Hide(line)
		}
	}
	for _, data := range f.Bodies {
		redact.HideBytes(data)
	}
}

// problem says why a step failed. Its text quotes no value, so it may be saved.
func (s *Script) problem(line int, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %w", s.name, line, fmt.Errorf(format, args...))
}

// Blame prefixes an error with the file and line of a step.
func (s *Script) Blame(step int, err error) error { return s.problem(s.Steps[step].line, "%w", err) }

// parser reads one file.
type parser struct {
	scanner
	script *Script
	step   *Step
	inputs template.Inputs
	// bound holds the names that the file has given values so far.
	bound    map[string]binding
	readBody func(name string) ([]byte, error)
	// skimming is set while text is read only to get past it, so that its names need no values.
	skimming bool
	// filled counts towards maxFilled.
	filled int
}

func (p *parser) grow(n int) {
	if p.filled += n; p.filled > maxFilled {
		p.fail("with its variables and files the journey is over the limit of %d MB: send less", maxFilled>>20)
	}
}
