// Package redact keeps credentials out of saved runs, logs and reports.
package redact

import (
	"cmp"
	"encoding/base64"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Mask stands where a credential stood. It needs no quoting in a shell or URL.
const Mask = "REDACTED"

// minSecret is the shortest value that is looked for in free text. Shorter
// ones would blank out ordinary words and numbers.
const minSecret = 4

// The patterns are compiled on first use, to keep start-up short.
var (
	// A URL's user part ends at the last @ before its path.
	userinfo = pattern(`((?:^|[\s,='"])(?:[a-zA-Z][a-zA-Z0-9+.-]*://)?)([^\s/,='":]*(?::[^\s/]*)?)@([^\s/@,]+)`)
	// A name and its value, in a query, an environment or a flag.
	assignment = pattern(`([\w.%\[\]-]+)=('[^']*'|"[^"]*"|[^\s&#'"]*)`)
	// A flag and the word after it, inside a longer text.
	flagValue = pattern(`((?:^|[\s='"])--?[\w.-]+)\s+('[^']*'|"[^"]*"|[^\s-]\S*)`)
	sensitive = pattern(`(?i)auth($|[^o]|oriz)|token|secret|passw|passphrase|credential|cookie|session|signature|bearer|jwt|csrf|xsrf|` +
		`(api|access|private|app|license|subscription)key|(^|[^a-z])(key|pass|pwd|pw|sig|sid|code|otp|pat)($|[^a-z])`)
	camelCase = pattern(`([a-z])([A-Z])`)
)

func pattern(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

// Sensitive reports whether a variable, flag or query parameter of this name
// is likely to hold a credential.
func Sensitive(name string) bool {
	return sensitive().MatchString(camelCase().ReplaceAllString(name, "${1}_$2"))
}

// plainHeader lists the headers whose values are shown. Credentials travel
// under too many names for a list of those to be safe.
func plainHeader(name string) bool {
	switch strings.ToLower(strings.TrimSpace(name)) {
	case "accept", "accept-charset", "accept-encoding", "accept-language", "cache-control", "connection",
		"content-encoding", "content-length", "content-type", "expect", "host", "if-modified-since",
		"if-none-match", "origin", "pragma", "range", "te", "transfer-encoding", "user-agent":
		return true
	}
	return false
}

// Secrets remembers the values that it hides, so that Scrub can take them out
// of other text, such as a child's output. The zero value is ready to use.
type Secrets struct{ values []string }

// Add remembers a value.
func (s *Secrets) Add(value string) {
	if len(value) >= minSecret && value != Mask && !slices.Contains(s.values, value) {
		s.values = append(s.values, value)
		// Longest first, so that a secret which contains another goes whole.
		slices.SortStableFunc(s.values, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	}
}

// Scrub returns text without any remembered value.
func (s *Secrets) Scrub(text string) string {
	for _, value := range s.values {
		text = strings.ReplaceAll(text, value, Mask)
	}
	return text
}

func (s *Secrets) hide(value string) string {
	value = strings.Trim(value, `'"`)
	s.Add(value)
	if plain, err := url.QueryUnescape(value); err == nil {
		s.Add(plain)
	}
	return Mask
}

// Header returns a header's value as it may be shown.
func (s *Secrets) Header(name, value string) string {
	if plainHeader(name) || value == "" {
		return value
	}
	// Other values are hidden here but not hunted elsewhere: "X-Mode: fast"
	// must not blank out a variant called "fast".
	if Sensitive(name) {
		s.Add(value)
		if _, token, ok := strings.Cut(value, " "); ok {
			s.Add(token)
		}
	}
	return Mask
}

// Text hides the passwords and tokens of URLs and the values of sensitive names in a URL,
// a list of URLs, or settings such as "TOKEN=abc -tags=fast".
func (s *Secrets) Text(text string) string {
	text = replace(userinfo(), text, s.userinfo)
	text = replace(flagValue(), text, func(m []string) string {
		if !Sensitive(m[1]) {
			return m[0]
		}
		return m[1] + " " + s.hide(m[2])
	})
	return webURL().ReplaceAllStringFunc(s.assignments(text), s.tokens)
}

func (s *Secrets) userinfo(m []string) string {
	before, info, host := m[1], m[2], m[3]
	user, password, ok := strings.Cut(info, ":")
	switch {
	case ok && password != "":
		s.Add(base64.StdEncoding.EncodeToString([]byte(info)))
		return before + user + ":" + s.hide(password) + "@" + host
	case strings.HasSuffix(before, "://"): // a lone user name is often a token
		return before + s.hide(user) + "@" + host
	}
	return m[0] // such as HEAD@{1}
}

func (s *Secrets) assignments(text string) string {
	return replace(assignment(), text, func(m []string) string {
		name, value := m[1], m[2]
		if value != "" && Sensitive(name) {
			return name + "=" + s.hide(value)
		}
		return name + "=" + s.assignments(value) // as in -ldflags=-X=main.token=abc
	})
}

func replace(re *regexp.Regexp, text string, with func(match []string) string) string {
	var out strings.Builder
	end := 0
	for _, at := range re.FindAllStringSubmatchIndex(text, -1) {
		match := make([]string, len(at)/2)
		for i := range match {
			match[i] = text[at[2*i]:at[2*i+1]]
		}
		out.WriteString(text[end:at[0]] + with(match))
		end = at[1]
	}
	return out.String() + text[end:]
}

// Text is Secrets.Text for a caller with nothing to scrub later.
func Text(text string) string { return new(Secrets).Text(text) }

// Header is Secrets.Header for a caller with nothing to scrub later.
func Header(name, value string) string { return new(Secrets).Header(name, value) }

// Args is Secrets.Args for a caller with nothing to scrub later.
func Args(args []string) []string { return new(Secrets).Args(args) }
