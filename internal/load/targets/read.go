package targets

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/twinlap/twinlap/internal/usage"
)

// Targets are held in memory, so that reading them costs nothing under load.
const maxTargets = 1_000_000

// maxBytes limits one list, one body, and all the body files of a list. A test lowers it.
var maxBytes = 256 << 20

// ReadFile reads a body, byte for byte.
func ReadFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, usage.Mark(err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, int64(maxBytes)+1))
	if len(data) > maxBytes {
		return nil, usage.Errorf("%s is over the limit of %d MB", path, maxBytes>>20)
	}
	return data, usage.Mark(err)
}

// ReadText reads a certificate or other text, even as a Windows editor or shell has saved it.
func ReadText(path string) ([]byte, error) {
	data, err := ReadFile(path)
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	return data, usage.Mark(err)
}

// Source says where a list comes from, and what the command line says of it.
type Source struct {
	// Name heads every error. Dir is the list's folder.
	Name, Dir string
	// Hosts, unless empty, are the only ones to load. AllHosts stands for any.
	Hosts []string
	// Variables overrule those that a .http file defines.
	Variables map[string]string
	Switches
}

// Switches hold for a whole run. A list may turn on those that the command line has not.
type Switches struct{ Insecure, HTTP2, Templates bool }

// List is what a file asks for.
type List struct {
	Targets []Target
	// LeftOut says, in sentences, which of the file's requests are not among them.
	LeftOut []string
	Switches
}

// Read reads a list in any one format. Errors carry its name and a line number.
func (s Source) Read(in io.Reader) (List, error) {
	data, err := io.ReadAll(io.LimitReader(in, int64(maxBytes)+1))
	if len(data) > maxBytes {
		return List{}, usage.Errorf("%s is over the limit of %d MB: use --template to vary a few requests, or save a HAR without content", s.Name, maxBytes>>20)
	}
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	if err != nil {
		return List{}, usage.Errorf("reading %s: %w", s.Name, err)
	}
	text := strings.ReplaceAll(strings.ReplaceAll(string(data), "\r\n", "\n"), "\r", "\n")

	r := reader{source: s, List: List{Switches: s.Switches}, files: map[string][]byte{}, asked: map[string]bool{}}
	if err := r.read(text); err != nil {
		return List{}, usage.Errorf("%s:%d: %w", s.Name, r.at, err)
	}
	if err := r.keepOwnHosts(); err != nil {
		return List{}, usage.Errorf("%s %w", s.Name, err)
	}
	if len(r.Targets) == 0 {
		return List{}, usage.Errorf("%s holds no targets: give a URL, or lines such as 'GET http://localhost:8080/'", s.Name)
	}
	return r.List, nil
}

type reader struct {
	source Source
	List
	// at is the line that an error is about.
	at int
	// readLine takes a line, in the formats that are read line by line.
	readLine func(line string) error
	files    map[string][]byte // by path, so that targets share them
	held     int               // bytes that come from elsewhere than the list's own text
	// asked holds, by flag, whether the requests so far have asked for a switch.
	asked map[string]bool
	// page is the host of the page that a browser recorded, if one did. others counts
	// the requests that are left out, by host.
	page   string
	others map[string]int
}

// file reads a body from the first of two folders that has it.
func (r *reader) file(path, first, second string) ([]byte, error) {
	if data, known := r.files[path]; known {
		return data, nil
	}
	if filepath.IsAbs(path) {
		first, second = "", ""
	}
	data, err := ReadFile(filepath.Join(first, path))
	if errors.Is(err, fs.ErrNotExist) {
		data, err = ReadFile(filepath.Join(second, path))
	}
	if err != nil {
		return nil, err
	}
	r.files[path] = data
	return data, r.hold(len(data), path)
}

// hold counts bytes against the limit, which a short list could exceed many times over.
func (r *reader) hold(n int, what string) error {
	if r.held += n; r.held > maxBytes {
		return fmt.Errorf("with %s, the requests are over the limit of %d MB in all", what, maxBytes>>20)
	}
	return nil
}

func (r *reader) addWithMethod(t Target) error {
	t.Method = strings.ToUpper(t.Method)
	if err := CheckMethod(t.Method); err != nil {
		return err
	}
	return r.add(t)
}

func (r *reader) add(t Target) error {
	// A bare path is for a server that twinlap starts itself.
	if !strings.HasPrefix(t.URL, "/") {
		if _, err := ParseURL(t.URL); err != nil {
			return err
		}
	}
	if err := CheckPath(t.URL); err != nil {
		return err
	}
	if len(r.Targets) == maxTargets {
		return fmt.Errorf("the list is over the limit of %d targets: use --template to vary a few", maxTargets)
	}
	r.Targets = append(r.Targets, t)
	return nil
}
