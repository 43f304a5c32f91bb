package journey

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/twinlap/twinlap/internal/load/targets"
	"github.com/twinlap/twinlap/internal/load/template"
	"github.com/twinlap/twinlap/internal/redact"
)

// Walker is one user, who walks a script again and again.
type Walker struct {
	script *Script
	// servers holds each step's server. Its Path is a prefix to the step's path.
	servers []targets.URL
	// shared headers go with every request.
	shared []targets.Header

	counter int64
	// values holds the row and the captures, by slot. texts holds their text, for templates.
	values []value
	texts  []string
	jar    jar
	jarURL url.URL

	step, redirects int
	// first is the server at which the step began, before any redirect.
	first int
	// bodiless is set once a redirect has turned the step into a GET.
	bodiless bool
	request  Request
	response reply

	scratch, body []byte
}

// Request is valid until the Walker makes the next.
type Request struct {
	targets.Target
	// URL stands in place of the Target's. Its server is that of the step numbered Server.
	URL    targets.URL
	Server int
}

func (r *Request) find(name string) int {
	return slices.IndexFunc(r.Headers, func(h targets.Header) bool { return strings.EqualFold(h.Name, name) })
}

func (r *Request) add(name, value string) {
	r.Headers = append(r.Headers, targets.Header{Name: name, Value: value})
}

func (r *Request) addDefault(name, value string) {
	if r.find(name) < 0 {
		r.add(name, value)
	}
}

// NewWalker takes the server of each step, which need not be the one that the file names.
func (s *Script) NewWalker(servers []targets.URL) *Walker {
	return &Walker{script: s, servers: servers, values: make([]value, s.slots), texts: make([]string, s.slots)}
}

// Begin starts a walk, with no cookies and the row that goes with counter. The shared
// headers are added to every request.
func (w *Walker) Begin(counter int64, shared []targets.Header) {
	w.counter, w.shared = counter, shared
	w.jar.clear()
	clear(w.texts)
	for i, text := range w.script.rows.For(counter) {
		w.values[i], w.texts[i] = value{kind: untyped, text: text}, text
	}
}

// Rehearse makes a step's request with stand-ins for its values, to find the mistakes
// that do not depend on them. It returns nil if the URL cannot be built without them.
func (w *Walker) Rehearse(step int) *Request {
	for i := range w.values {
		w.values[i], w.texts[i] = value{kind: untyped}, ""
	}
	if w.start(step); w.script.Steps[step].wholeURL || w.locate() != nil {
		return nil
	}
	return w.complete()
}

// Request makes the request with which a step begins.
func (w *Walker) Request(step int) (*Request, error) {
	w.start(step)
	if u, err := w.unusable(w.script.Steps[step].uses); u != nil {
		return nil, w.script.problem(u.line, "%w", err)
	}
	if err := w.locate(); err != nil {
		return nil, w.script.Blame(step, err)
	}
	w.first = w.request.Server
	return w.complete(), nil
}

func (w *Walker) start(step int) {
	w.step, w.first, w.redirects, w.bodiless = step, step, 0, false
	w.request.Method = w.script.Steps[step].Target.Method
}

// unusable finds a value that cannot stand where it is used.
func (w *Walker) unusable(uses []use) (*use, error) {
	for i := range uses {
		switch u, v := &uses[i], &w.values[uses[i].slot]; {
		case !v.kind.printable():
			return u, fmt.Errorf("{{%s}} is %v, which cannot stand in a text", u.name, v.kind)
		case u.bare && v.kind != isNumber && inferKind(v.text) == isString:
			return u, fmt.Errorf(needsQuotes, u.name)
		}
	}
	return nil, nil
}

func (w *Walker) fill(t *template.Template) string {
	if fixed, ok := t.Fixed(); ok {
		return fixed
	}
	w.scratch = t.AppendValues(w.scratch[:0], w.counter, w.texts)
	return string(w.scratch)
}

// locate sets the URL of the step's request.
func (w *Walker) locate() error {
	s, r := w.script.Steps[w.step], &w.request
	address, _, _ := strings.Cut(w.fill(&s.url), "#")
	if s.query != nil {
		switch {
		case !strings.Contains(address, "?"):
			address += "?"
		case !strings.HasSuffix(address, "?"):
			address += "&"
		}
		address += w.fill(s.query)
	}
	switch {
	case s.wholeURL:
		return w.locateAt(address)
	case address == "" || address[0] == '?':
		address = "/" + address
	case address[0] != '/':
		return errors.New("what follows the server in this URL does not begin with /")
	}
	r.URL, r.Server = w.servers[w.step], w.step
	r.URL.Path = strings.TrimSuffix(r.URL.Path, "/") + address
	return nil
}

// locateAt sets the request's URL to one that a response gave. Load goes only to servers that the user has named.
func (w *Walker) locateAt(address string) error {
	u, err := targets.ParseURL(address)
	if err != nil || !strings.Contains(address, "://") { // the error would quote it
		return errors.New("the URL is not valid: it must start with http:// or https://")
	}
	server := slices.IndexFunc(w.servers, func(known targets.URL) bool { return sameServer(known, u) })
	if server < 0 {
		return errors.New("the URL leads to a server that no step names, and so gets no load")
	}
	w.request.URL, w.request.Server = u, server
	return nil
}

func sameServer(a, b targets.URL) bool { return a.TLS == b.TLS && a.Address == b.Address }

func scheme(u targets.URL) string {
	if u.TLS {
		return "https"
	}
	return "http"
}

func (w *Walker) url() string {
	u := w.request.URL
	return scheme(u) + "://" + u.Host + u.Path
}

// complete adds the headers and the body.
func (w *Walker) complete() *Request {
	s, r := w.script.Steps[w.step], &w.request
	r.Headers, r.Body = r.Headers[:0], nil
	for i := range s.headers {
		r.add(s.headers[i].name, w.fill(&s.headers[i].value))
	}
	r.Headers = append(r.Headers, w.shared...)
	if s.login != nil {
		r.add("Authorization", targets.BasicAuth(w.fill(s.login)))
	}
	cookies := s.cookies
	if !s.trusts && !sameServer(w.servers[w.first], r.URL) {
		cookies = nil
		r.Headers = slices.DeleteFunc(r.Headers, func(h targets.Header) bool {
			return strings.EqualFold(h.Name, "Authorization") || strings.EqualFold(h.Name, "Cookie")
		})
	}
	w.addCookies(cookies)
	if r.addDefault("Accept", "*/*"); s.compressed {
		r.addDefault("Accept-Encoding", "gzip, deflate, br")
	}
	if w.bodiless {
		return r
	}
	if s.contentType != "" {
		r.addDefault("Content-Type", s.contentType)
	}
	if r.Body = s.body.fixed; s.body.template != nil {
		w.body = s.body.template.AppendValues(w.body[:0], w.counter, w.texts)
		r.Body = w.body
	}
	return r
}

// Hide masks this walk's row and captures in a text, also in the escaped forms in which
// a request sends them.
func (w *Walker) Hide(text string) string {
	const shortest = 4 // or a captured 1 would go from every number
	var forms []string
	for _, secret := range w.texts {
		if len(secret) >= shortest && len(secret) <= len(text) {
			forms = append(forms, secret, template.InJSON.Text(secret), template.InQuery.Text(secret), template.InURL.Text(secret))
		}
	}
	// Longest first, so that a value which contains another is masked whole.
	slices.SortFunc(forms, func(a, b string) int { return len(b) - len(a) })
	for _, form := range forms {
		text = strings.ReplaceAll(text, form, redact.Mask)
	}
	return text
}
