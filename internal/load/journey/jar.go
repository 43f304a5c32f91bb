package journey

import (
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"slices"
	"time"
)

// jar holds a walk's cookies. net/http's jar would be the slowest part of a step, so a
// slice serves for the simple case: the cookies come from one server, have different
// names and the path /, and have not expired.
type jar struct {
	// plain holds the cookies of the simple case, set by server. They move to full when it ends.
	plain  []http.Cookie
	server url.URL
	full   *cookiejar.Jar

	// parsed caches the parse of attributes, since a server usually repeats them.
	attributes string
	parsed     *http.Cookie
}

func (j *jar) clear() { j.plain, j.full = j.plain[:0], nil }

func (j *jar) empty() bool { return len(j.plain) == 0 && j.full == nil }

func (j *jar) isServer(u *url.URL) bool {
	return u.Scheme == j.server.Scheme && u.Host == j.server.Host
}

// set takes a value as it is. net/http would drop one with a quote or a backslash,
// which browsers send back.
func (j *jar) set(u *url.URL, name, value, attributes string) {
	if j.parsed == nil || attributes != j.attributes {
		j.parsed, _ = http.ParseSetCookie("n=;" + attributes) // only a name or a value can be wrong
		j.attributes = attributes
	}
	c := *j.parsed
	if c.Name, c.Value = name, value; c.MaxAge > 0 {
		const longest = 400 * 24 * 60 * 60 // as in browsers
		c.Expires, c.MaxAge = time.Now().Add(time.Duration(min(c.MaxAge, longest))*time.Second), 0
	}
	if j.empty() {
		j.server = *u
	}
	if j.full == nil && j.isServer(u) && c.Path == "/" && c.Domain == "" && c.MaxAge == 0 && (!c.Secure || u.Scheme == "https") &&
		!slices.ContainsFunc(j.plain, func(other http.Cookie) bool { return other.Name == name }) {
		j.plain = append(j.plain, c)
		return
	}
	j.fill().SetCookies(u, []*http.Cookie{new(c)})
}

func (j *jar) fill() *cookiejar.Jar {
	if j.full == nil {
		j.full, _ = cookiejar.New(nil) // which never fails
		for i := range j.plain {
			j.full.SetCookies(&j.server, []*http.Cookie{&j.plain[i]})
		}
	}
	return j.full
}

// appendCookies adds the cookies to send to u, with "; " before each.
func (j *jar) appendCookies(line []byte, u *url.URL) []byte {
	if j.empty() || j.full == nil && j.isServer(u) && !slices.ContainsFunc(j.plain, expired) {
		for i := range j.plain {
			line = appendCookie(line, j.plain[i].Name, j.plain[i].Value)
		}
		return line
	}
	for _, c := range j.fill().Cookies(u) {
		line = appendCookie(line, c.Name, c.Value)
	}
	return line
}

func expired(c http.Cookie) bool { return !c.Expires.IsZero() && time.Until(c.Expires) <= 0 }

func appendCookie(line []byte, name, value string) []byte {
	return append(append(append(append(line, "; "...), name...), '='), value...)
}
