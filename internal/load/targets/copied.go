package targets

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
)

const formType = "application/x-www-form-urlencoded"

// addCopied adds a request that was written for another tool. It drops Content-Length
// and a Host that repeats the URL's, since both are computed when it is sent.
func (r *reader) addCopied(t Target) error {
	u, _ := ParseURL(t.URL) // add refuses a bad one
	t.Headers = slices.DeleteFunc(t.Headers, func(h Header) bool {
		return h.is("Content-Length") || h.is("Host") && strings.EqualFold(h.Value, u.Host)
	})
	for _, h := range t.Headers {
		if err := h.Check(); err != nil {
			return err
		}
	}
	t.Copied = true
	return r.addWithMethod(t)
}

func (h Header) is(name string) bool { return strings.EqualFold(h.Name, name) }

// header is the value of the first header of that name, or empty.
func (t *Target) header(name string) string {
	for _, h := range t.Headers {
		if h.is(name) {
			return h.Value
		}
	}
	return ""
}

// addDefault adds a header unless the target has one of that name, or value is empty.
func (t *Target) addDefault(name, value string) {
	if value != "" && !slices.ContainsFunc(t.Headers, func(h Header) bool { return h.is(name) }) {
		t.Headers = append(t.Headers, Header{name, value})
	}
}

// hasType reports whether the target's Content-Type begins with prefix, which is in lower case.
func (t *Target) hasType(prefix string) bool {
	return strings.HasPrefix(strings.ToLower(t.header("Content-Type")), prefix)
}

// BasicAuth is the value of an Authorization header for "name:password".
func BasicAuth(pair string) string { return "Basic " + base64.StdEncoding.EncodeToString([]byte(pair)) }

// ask turns on a switch for the run, if all requests agree on it. One that the command line gave stays on.
func (r *reader) ask(flag string, wanted, given bool, on *bool) error {
	if before, asked := r.asked[flag]; !given && asked && before != wanted {
		return fmt.Errorf("only some requests ask for %s, which holds for a whole run: give it to twinlap itself, or to none", flag)
	}
	r.asked[flag], *on = wanted, wanted || given
	return nil
}

func (r *reader) askHTTP2(wanted bool) error {
	return r.ask("--http2", wanted, r.source.HTTP2, &r.HTTP2)
}
