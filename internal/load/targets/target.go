// Package targets describes requests as users write them, and reads lists of them.
package targets

import (
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/http/httpguts"

	"github.com/twinlap/twinlap/internal/redact"
	"github.com/twinlap/twinlap/internal/usage"
)

// Target is one request. An empty Method is GET.
type Target struct {
	Method  string   `json:"method,omitempty"`
	URL     string   `json:"url"`
	Headers []Header `json:"headers,omitempty"`
	Body    []byte   `json:"body,omitempty"`
	// Copied is set if it was written for curl, an editor or a browser.
	Copied bool `json:"-"`
}

// Header is one header line. Its name is sent in the letter case given.
type Header struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// ParseHeader reads "Name: value". Its errors never quote the value.
func ParseHeader(line string) (Header, error) {
	name, value, ok := strings.Cut(line, ":")
	if !ok {
		return Header{}, usage.Errorf("a header has no colon: write it as 'Name: value'")
	}
	h := Header{strings.Trim(name, " \t"), strings.Trim(value, " \t")}
	return h, h.Check()
}

// Check refuses a header that would not arrive as one header.
func (h Header) Check() error {
	if !httpguts.ValidHeaderFieldName(h.Name) {
		return usage.Errorf("a header's name is empty or holds a space, line break or separator: write it as 'Name: value'")
	}
	if !httpguts.ValidHeaderFieldValue(h.Value) {
		return usage.Errorf("header %s holds a line break or other control character: remove it", h.Name)
	}
	return nil
}

// CheckMethod refuses a method that is not one word, and one that twinlap cannot time.
func CheckMethod(method string) error {
	if !httpguts.ValidHeaderFieldName(method) {
		return usage.Errorf("the method must be one word, such as GET or POST")
	}
	if method == "CONNECT" {
		return usage.Errorf("CONNECT opens a tunnel, which has no response to time: use another method")
	}
	return nil
}

// URL is a target's address, taken apart but not normalised.
type URL struct {
	TLS bool
	// Host is for the Host header. Address is "host:port", to be dialled.
	Host, Address string
	// Path is the path and query, as written but for bytes outside ASCII,
	// which are percent-encoded.
	Path string
	User *url.Userinfo
}

// ParseURL reads an http or https URL. Without a scheme it is http, and
// without a host, as in ":8080/x", it is localhost.
func ParseURL(text string) (URL, error) {
	refuse := func(why string) (URL, error) {
		shown := redact.URL(text)
		if at := strings.LastIndexByte(shown, '@'); at >= 0 {
			shown = "…" + shown[at:] // in a malformed URL, a password can be anywhere before it
		}
		return URL{}, usage.Errorf("URL %.200q %s", shown, why)
	}
	scheme, rest, ok := strings.Cut(text, "://")
	if !ok || strings.ContainsAny(scheme, "/?") {
		scheme, rest = "http", text
	}
	u, port := URL{TLS: strings.EqualFold(scheme, "https")}, "80"
	if u.TLS {
		port = "443"
	} else if !strings.EqualFold(scheme, "http") {
		return refuse("must start with http:// or https://")
	}

	rest, _, _ = strings.Cut(rest, "#")
	authority := rest
	if i := strings.IndexAny(rest, "/?"); i >= 0 {
		authority, u.Path = rest[:i], escapeWide(rest[i:])
	}
	if !strings.HasPrefix(u.Path, "/") {
		u.Path = "/" + u.Path
	}
	if host := strings.LastIndexByte(authority, '@') + 1; strings.HasPrefix(authority[host:], ":") {
		authority = authority[:host] + "localhost" + authority[host:]
	}
	parsed, err := url.Parse("//" + authority)
	if err != nil || parsed.Hostname() == "" {
		return refuse("has no valid host and port: write it like http://localhost:8080/path")
	}
	if parsed.Port() != "" {
		n, err := strconv.ParseUint(parsed.Port(), 10, 16)
		if err != nil || n == 0 {
			return refuse("needs a port from 1 to 65535")
		}
		port = strconv.FormatUint(n, 10)
	}
	if u.Host, err = httpguts.PunycodeHostPort(parsed.Host); err != nil {
		return refuse("has a host name that is not valid")
	}
	u.User = parsed.User
	u.Address = net.JoinHostPort(strings.ToLower((&url.URL{Host: u.Host}).Hostname()), port)
	return u, nil
}

func escapeWide(path string) string {
	var escaped []byte
	for _, c := range []byte(path) {
		if c < utf8.RuneSelf {
			escaped = append(escaped, c)
		} else {
			escaped = fmt.Appendf(escaped, "%%%02X", c)
		}
	}
	return string(escaped)
}

// CheckPath refuses a path that would break the request line. Spaces inside
// a template's braces do not count, since they are never sent.
func CheckPath(path string) error {
	inTemplate := false
	for i, c := range []byte(path) {
		switch {
		case strings.HasPrefix(path[i:], "{{"):
			inTemplate = true
		case c == '}':
			inTemplate = false
		case c < ' ', c == 0x7f, c == ' ' && !inTemplate:
			return usage.Errorf("a URL holds a space or control character: write it percent-encoded, as %%%02X", c)
		}
	}
	return nil
}
