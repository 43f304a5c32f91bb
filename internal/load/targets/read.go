package targets

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/twinlap/twinlap/internal/usage"
)

// Targets are held in memory, so that reading them costs nothing under load.
const (
	maxBytes   = 256 << 20 // of one list, of one body, and of all the body files of a list
	maxTargets = 1_000_000
)

// ReadFile reads a body, byte for byte.
func ReadFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, usage.Mark(err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxBytes+1))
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

// Read reads a list of URLs, whose targets have no method, or one in vegeta's text
// or JSON-lines format. The first line tells which. Errors carry name and a line
// number. A body file is looked for in the working directory, as
// vegeta does, and then in dir.
func Read(in io.Reader, name, dir string) ([]Target, error) {
	limited := &io.LimitedReader{R: in, N: maxBytes + 1}
	// Not a Scanner, which searches a long line from its start after every read.
	lines := bufio.NewReader(transform.NewReader(limited, unicode.BOMOverride(transform.Nop)))
	r := reader{dir: dir, bodies: map[string][]byte{}}
	for number := 1; ; number++ {
		text, err := lines.ReadString('\n')
		if err != nil && err != io.EOF {
			return nil, usage.Errorf("reading %s: %w", name, err)
		}
		if limited.N == 0 || len(r.list) > maxTargets {
			return nil, usage.Errorf("%s is over the limit of %d targets or %d MB: use --template to vary a few", name, maxTargets, maxBytes>>20)
		}
		for line := range strings.SplitSeq(text, "\r") {
			if err := r.line(strings.TrimSpace(line)); err != nil {
				return nil, usage.Errorf("%s:%d: %w", name, number, err)
			}
		}
		if err == io.EOF {
			break
		}
	}
	if len(r.list) == 0 {
		return nil, usage.Errorf("%s holds no targets: give a URL, or lines such as 'GET http://localhost:8080/'", name)
	}
	return r.list, nil
}

type reader struct {
	dir string
	// read takes a line of the file's format.
	read   func(line string) error
	list   []Target
	bodies map[string][]byte // by path, so that targets share them
	held   int               // bytes in bodies
}

func (r *reader) line(text string) error {
	if text == "" || text[0] == '#' {
		return nil
	}
	if strings.HasPrefix(text, "//") {
		return errors.New("a comment starts with #, not //")
	}
	if text[0] == '"' || text[0] == '\'' {
		return errors.New("the line is in quotes, which cmd.exe's echo keeps: leave them out")
	}
	switch {
	case r.read != nil:
	case isURL(text):
		r.read = r.urlLine
	case text[0] == '{' || text[0] == '[':
		r.read = r.jsonLine
	default:
		r.read = r.textLine
	}
	return r.read(text)
}

// isURL reports whether a line begins with one, with or without its scheme.
func isURL(line string) bool {
	word := strings.Fields(line)[0]
	if scheme, _, ok := strings.Cut(word, "://"); ok && httpguts.ValidHeaderFieldName(scheme) || word[0] == '/' || word == "localhost" {
		return true
	}
	if !strings.ContainsAny(word, ".:/") || strings.HasSuffix(word, ":") || strings.ContainsAny(word[:1], `@{<`) {
		return false
	}
	_, err := ParseURL(word)
	return err == nil
}

func (r *reader) urlLine(text string) error {
	if !isURL(text) {
		return errors.New("the file began as a list of URLs; to give a method, headers or a body, write every target as 'METHOD URL'")
	}
	return r.add(Target{URL: text})
}

// meantAsURL tells "api:8080/orders" from a header without a space, such as "X-Count:5".
func (r *reader) meantAsURL(text string) bool {
	name, value, _ := strings.Cut(text, ":")
	return isURL(text) && (name == strings.ToLower(name) && !strings.Contains(name, "-") || strings.Contains(value, "/") || strings.Contains(name, ".") ||
		len(r.list) > 0 && strings.Contains(r.list[len(r.list)-1].URL, name+":"))
}

func (r *reader) textLine(text string) error {
	word := strings.Fields(text)[0]
	rest := strings.TrimSpace(text[len(word):])
	switch {
	case r.meantAsURL(text):
		return errors.New("a URL needs a method before it here, as in 'GET http://localhost:8080/'; a header needs a space after its colon")
	case strings.ContainsAny(text[:1], "{[<"):
		return errors.New("a body cannot stand in the list: put it in a file, and name that here as @file")
	case text[0] != '@' && !strings.Contains(word, ":") && rest != ":" && !strings.HasPrefix(rest, ": "):
		// A header that lacks its colon must not be taken for a method and a host.
		if rest == "" || !commonMethod(word) && (word != strings.ToUpper(word) || !isURL(rest)) {
			return errors.New("expected 'METHOD URL', 'Name: value' or '@file'")
		}
		return r.addWithMethod(Target{Method: word, URL: rest})
	case len(r.list) == 0:
		return errors.New("expected 'METHOD URL' before any header or body")
	}
	last := &r.list[len(r.list)-1]
	if text[0] == '@' {
		return r.body(last, strings.TrimSpace(text[1:]))
	}
	h, err := ParseHeader(text)
	last.Headers = append(last.Headers, h)
	return err
}

func (r *reader) body(t *Target, path string) error {
	if t.Body != nil {
		return errors.New("this target has a body already")
	}
	if t.Body = r.bodies[path]; t.Body != nil {
		return nil
	}
	data, err := ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) && !filepath.IsAbs(path) {
		data, err = ReadFile(filepath.Join(r.dir, path))
	}
	if r.held += len(data); r.held > maxBytes {
		return fmt.Errorf("with %s, the body files are over the limit of %d MB in all", path, maxBytes>>20)
	}
	t.Body, r.bodies[path] = data, data
	return err
}

func (r *reader) jsonLine(text string) error {
	var in struct {
		Method, URL string
		Body        []byte
		Header      map[string][]string
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields() // "headers" must not be dropped in silence
	if err := decoder.Decode(&in); err != nil {
		return fmt.Errorf(`%w; expected one line like {"method": "POST", "url": "…", "header": {"Name": ["value"]}, "body": "BASE64"}`, err)
	}
	if decoder.InputOffset() < int64(len(text)) {
		return errors.New("text follows the JSON object: write one target a line")
	}
	t := Target{Method: in.Method, URL: in.URL, Body: in.Body}
	for _, name := range slices.Sorted(maps.Keys(in.Header)) {
		for _, value := range in.Header[name] {
			h := Header{name, strings.Trim(value, " \t")}
			if err := h.Check(); err != nil {
				return err
			}
			t.Headers = append(t.Headers, h)
		}
	}
	return r.addWithMethod(t)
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
	r.list = append(r.list, t)
	return nil
}

func commonMethod(word string) bool {
	return slices.Contains([]string{"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}, strings.ToUpper(word))
}
