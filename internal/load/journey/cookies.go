package journey

import (
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// cutCookie takes apart a Set-Cookie header.
func cutCookie(header string) (name, value, attributes string, ok bool) {
	pair, attributes, _ := strings.Cut(header, ";")
	name, value, ok = strings.Cut(pair, "=")
	return strings.TrimSpace(name), strings.TrimSpace(value), attributes, ok
}

// keepCookies stores the response's cookies in the jar.
func (w *Walker) keepCookies() {
	for header := range w.response.Header.Values("Set-Cookie") {
		if name, value, attributes, ok := cutCookie(header); ok && name != "" {
			w.jar.set(w.cookieURL(), name, value, attributes)
		}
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

// addCookies sends the jar's cookies and the step's own in one header, as RFC 6265 demands.
func (w *Walker) addCookies(own []field) {
	line := w.scratch[:0]
	if !w.jar.empty() {
		line = w.jar.appendCookies(line, w.cookieURL())
	}
	for i := range own {
		line = own[i].value.AppendValues(appendCookie(line, own[i].name, ""), w.counter, w.texts)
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
