package journey

import (
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

// jar is net/http's, and remembers its last answer, since to ask is a good part of the cost of a step.
type jar struct {
	*cookiejar.Jar // nil until there is a cookie
	// line has "; " before each cookie. It holds for server until the first of them
	// expires, unless some cookie goes by the path.
	line   []byte
	server [2]string
	expiry time.Time
	byPath bool
}

func (j *jar) clear() { *j = jar{line: j.line[:0]} }

func (j *jar) set(u *url.URL, c *http.Cookie) {
	if j.Jar == nil {
		j.Jar, _ = cookiejar.New(nil) // which never fails
	}
	expiry := c.Expires
	if c.MaxAge > 0 {
		expiry = time.Now().Add(time.Duration(c.MaxAge) * time.Second)
	}
	if j.expiry.IsZero() || !expiry.IsZero() && expiry.Before(j.expiry) {
		j.expiry = expiry
	}
	j.SetCookies(u, []*http.Cookie{c})
	j.server, j.byPath = [2]string{}, j.byPath || c.Path != "/"
}

func (j *jar) cookies(u *url.URL) []byte {
	if server := [2]string{u.Scheme, u.Host}; j.byPath || server != j.server || !j.expiry.IsZero() && time.Until(j.expiry) <= 0 {
		j.line, j.server = j.line[:0], server
		for _, c := range j.Cookies(u) {
			j.line = append(append(append(append(j.line, "; "...), c.Name...), '='), c.Value...)
		}
	}
	return j.line
}

// cutCookie takes apart a Set-Cookie header.
func cutCookie(header string) (name, value, attributes string, ok bool) {
	pair, attributes, _ := strings.Cut(header, ";")
	name, value, ok = strings.Cut(pair, "=")
	return strings.TrimSpace(name), strings.TrimSpace(value), attributes, ok
}

// keepCookies puts those of the response into the jar.
func (w *Walker) keepCookies() {
	for header := range w.response.Header.Values("Set-Cookie") {
		name, value, attributes, ok := cutCookie(header)
		// net/http would drop a value with a quote or a backslash, which browsers send back.
		c, err := http.ParseSetCookie("n=;" + attributes)
		if !ok || err != nil || name == "" {
			continue
		}
		c.Name, c.Value = name, value
		w.jar.set(w.cookieURL(), c)
	}
}

// cookieURL is where the request goes, as the server sees it.
func (w *Walker) cookieURL() *url.URL {
	r := &w.request
	path, _, _ := strings.Cut(r.URL.Path, "?")
	w.jarURL = url.URL{Scheme: scheme(r.URL), Host: r.URL.Host, Path: path}
	for _, h := range r.Headers {
		if strings.EqualFold(h.Name, "Host") {
			w.jarURL.Host = h.Value
		}
	}
	return &w.jarURL
}

// addCookies sends the jar's and the step's own in one header, as RFC 6265 demands.
func (w *Walker) addCookies(own []field) {
	line := w.scratch[:0]
	if w.jar.Jar != nil {
		line = append(line, w.jar.cookies(w.cookieURL())...)
	}
	for i := range own {
		line = own[i].value.AppendValues(append(append(append(line, "; "...), own[i].name...), '='), w.counter, w.texts)
	}
	if w.scratch = line; len(line) == 0 {
		return
	}
	if at := w.request.find("Cookie"); at >= 0 {
		w.request.Headers[at].Value += string(line)
	} else {
		w.request.add("Cookie", string(line[len("; "):]))
	}
}

var cookieAttributes = []string{"value", "domain", "path", "max-age", "samesite", "secure", "httponly"}

// cookieSource reads "name" or "name[Attribute]", and looks in the response alone.
func (p *parser) cookieSource(path string) source {
	wanted, attribute, hasAttribute := strings.Cut(path, "[")
	if attribute = strings.ToLower(strings.TrimSpace(strings.TrimSuffix(attribute, "]"))); !hasAttribute {
		attribute = "value"
	}
	if !slices.Contains(cookieAttributes, attribute) {
		p.unsupported("cookie attribute", attribute, cookieAttributes)
	}
	return func(w *Walker) (value, error) {
		for header := range w.response.Header.Values("Set-Cookie") {
			if name, text, attributes, ok := cutCookie(header); ok && name == strings.TrimSpace(wanted) {
				if attribute == "value" {
					return stringValue(text), nil
				}
				return cookieAttribute(attributes, attribute), nil
			}
		}
		return value{}, nil
	}
}

func cookieAttribute(attributes, wanted string) value {
	for attribute := range strings.SplitSeq(attributes, ";") {
		name, text, _ := strings.Cut(attribute, "=")
		if !strings.EqualFold(strings.TrimSpace(name), wanted) {
			continue
		}
		if n, err := strconv.Atoi(text); err == nil && wanted == "max-age" {
			return intValue(n)
		}
		return stringValue(text)
	}
	return value{}
}
