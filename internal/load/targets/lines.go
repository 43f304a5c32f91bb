package targets

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"
)

// readLines reads a list of URLs, whose targets have no method, or one in vegeta's
// text or JSON-lines format. The first line tells which.
func (r *reader) readLines(text string) error {
	for line := range strings.Lines(text) {
		r.at++
		if err := r.line(strings.TrimSpace(line)); err != nil {
			return err
		}
	}
	return nil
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
	case r.readLine != nil:
	case isURL(text):
		r.readLine = r.urlLine
	case text[0] == '{' || text[0] == '[':
		r.readLine = r.jsonLine
	default:
		r.readLine = r.textLine
	}
	return r.readLine(text)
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
		len(r.Targets) > 0 && strings.Contains(r.Targets[len(r.Targets)-1].URL, name+":"))
}

func (r *reader) textLine(text string) error {
	word := strings.Fields(text)[0]
	rest := strings.TrimSpace(text[len(word):])
	switch {
	case r.meantAsURL(text):
		return errors.New("a URL needs a method before it here, as in 'GET http://localhost:8080/'; a header needs a space after its colon")
	case strings.ContainsAny(text[:1], "{[<"):
		return errors.New("a body cannot stand in this list: put it in a file, and name that here as @file; or write a .http file, with ### before each request")
	case text[0] != '@' && !strings.Contains(word, ":") && rest != ":" && !strings.HasPrefix(rest, ": "):
		// A header that lacks its colon must not be taken for a method and a host.
		if rest == "" || !commonMethod(word) && (word != strings.ToUpper(word) || !isURL(rest)) {
			return errors.New("expected 'METHOD URL', 'Name: value' or '@file'")
		}
		return r.addWithMethod(Target{Method: word, URL: rest})
	case len(r.Targets) == 0:
		return errors.New("expected 'METHOD URL' before any header or body")
	}
	last := &r.Targets[len(r.Targets)-1]
	if text[0] == '@' {
		return r.body(last, strings.TrimSpace(text[1:]))
	}
	h, err := ParseHeader(text)
	last.Headers = append(last.Headers, h)
	return err
}

func (r *reader) body(t *Target, path string) (err error) {
	if t.Body != nil {
		return errors.New("this target has a body already")
	}
	t.Body, err = r.file(path, "", r.source.Dir) // vegeta looks in the working directory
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

func commonMethod(word string) bool {
	return slices.Contains([]string{"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}, strings.ToUpper(word))
}
