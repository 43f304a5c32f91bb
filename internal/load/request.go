package load

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"slices"
	"strconv"
	"strings"

	"github.com/twinlap/twinlap/internal/load/h2"
	"github.com/twinlap/twinlap/internal/load/targets"
	"github.com/twinlap/twinlap/internal/load/template"
	"github.com/twinlap/twinlap/internal/usage"
)

// request is a Target made ready to send. Workers share it and never change it.
type request struct {
	// wire is the whole HTTP/1.1 header, when it is the same every time.
	wire []byte
	// head is the HTTP/1.1 header up to Content-Length; fields is HTTP/2's.
	head   template.Template
	fields []field
	// body is fixed, unless bodyTemplate is set.
	body         []byte
	bodyTemplate *template.Template
	sized        bool // it has a Content-Length

	isHEAD, idempotent bool
	closes             bool // its connection is not to be used again
	group              int  // index in Tally.Targets, or -1
	logSuffix          []byte
	// user is set for a step of a journey. That request is the user's own, and is made anew each time.
	user *user
}

type field struct {
	name  string
	value template.Template
}

func (p *Plan) parseTemplate(text string, syntax template.Syntax) (template.Template, error) {
	if p.Templates {
		return p.Inputs.Parse(text, syntax)
	}
	return template.Literal(text), nil
}

// compile overwrites r, and uses its storage again.
func (p *program) compile(r *request, t Target, u targets.URL) error {
	method := cmp.Or(t.Method, "GET")
	if err := cmp.Or(targets.CheckMethod(method), targets.CheckPath(u.Path)); err != nil {
		return err
	}
	if !p.Templates && strings.Contains(u.Path, " ") {
		return usage.Errorf("a URL holds a space: write it as %%20, or add --template")
	}
	*r = request{
		wire: r.wire[:0], fields: r.fields[:0],
		body:       t.Body,
		sized:      len(t.Body) > 0 || slices.Contains([]string{"POST", "PUT", "PATCH"}, method),
		isHEAD:     method == "HEAD",
		idempotent: slices.Contains([]string{"GET", "HEAD", "OPTIONS", "TRACE", "PUT", "DELETE"}, method),
	}
	var err error
	if r.bodyTemplate, err = p.bodyTemplate(t); err != nil {
		return err
	}
	var room [16]Header // on the stack, since a journey compiles each request
	headers, err := p.headers(room[:0], t, u, r)
	if err != nil {
		return err
	}
	if p.HTTP2 {
		return p.compileHTTP2(r, method, u, headers)
	}
	return p.compileHTTP1(r, method, u, headers)
}

type bodyKey struct {
	sharedBody
	syntax template.Syntax
}

// bodyTemplate is nil for a body that is sent as it is. Targets that share a body share it too.
func (p *program) bodyTemplate(t Target) (*template.Template, error) {
	if !p.Templates {
		return nil, nil
	}
	key := bodyKey{shared(t.Body), p.bodySyntax(t)}
	parsed, known := p.bodyTemplates[key]
	if known {
		return parsed, nil
	}
	body, err := p.Inputs.Parse(string(t.Body), key.syntax)
	if fixed, ok := body.Fixed(); !ok || fixed != string(t.Body) {
		parsed = &body
	}
	p.bodyTemplates[key] = parsed
	return parsed, err
}

// bodySyntax goes by the Content-Type, and without one by how the body begins.
func (p *Plan) bodySyntax(t Target) template.Syntax {
	contentType := ""
	for _, h := range slices.Concat(t.Headers, p.Headers) {
		if strings.EqualFold(h.Name, "Content-Type") {
			contentType = strings.ToLower(h.Value)
		}
	}
	switch body := bytes.TrimSpace(t.Body); {
	case strings.Contains(contentType, "json"), contentType == "" && len(body) > 0 && (body[0] == '{' || body[0] == '['):
		return template.JSON
	case strings.Contains(contentType, "x-www-form-urlencoded"):
		return template.Form
	}
	return template.Plain
}

// headers lists what a request carries apart from Content-Length, Host first.
func (p *Plan) headers(list []Header, t Target, u targets.URL, r *request) ([]Header, error) {
	list = append(list, Header{Name: "Host", Value: u.Host})
	for _, h := range append(slices.Clip(t.Headers), p.Headers...) {
		if err := h.Check(); err != nil {
			return nil, err
		}
		switch named := func(name string) bool { return len(h.Name) == len(name) && strings.EqualFold(h.Name, name) }; {
		case named("host"):
			list[0] = h
			continue
		case named("content-length"):
			if r.bodyTemplate == nil && h.Value != strconv.Itoa(len(t.Body)) {
				return nil, usage.Errorf("Content-Length does not match the body's %d bytes: leave it out, and twinlap sets it", len(t.Body))
			}
			r.sized = true
			continue
		case named("transfer-encoding"):
			return nil, usage.Errorf("request bodies are sent with a Content-Length: leave out Transfer-Encoding")
		case p.Stream && named("accept-encoding") && !strings.EqualFold(h.Value, "identity"):
			return nil, usage.Errorf("the events of a compressed stream cannot be counted: leave out Accept-Encoding")
		case named("connection"):
			r.closes = r.closes || strings.Contains(strings.ToLower(h.Value), "close")
		}
		list = append(list, h)
	}
	addDefault := func(name, value string) {
		if !slices.ContainsFunc(list, func(h Header) bool { return strings.EqualFold(h.Name, name) }) {
			list = append(list, Header{Name: name, Value: value})
		}
	}
	addDefault("User-Agent", "twinlap")
	if u.User != nil {
		password, _ := u.User.Password()
		addDefault("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(u.User.Username()+":"+password)))
	}
	if p.NoKeepAlive {
		r.closes = true
		addDefault("Connection", "close")
	}
	if r.closes && p.Pipeline > 1 {
		return nil, usage.Errorf("--pipeline needs connections that stay open: leave out --no-keepalive or 'Connection: close'")
	}
	return list, nil
}

func (p *Plan) compileHTTP1(r *request, method string, u targets.URL, headers []Header) error {
	head := append(append(append(append(r.wire, method...), ' '), u.Path...), " HTTP/1.1\r\n"...)
	firstLine := len(head)
	for _, h := range headers {
		head = append(append(append(append(head, h.Name...), ": "...), h.Value...), "\r\n"...)
	}
	if p.Templates {
		b := template.Builder{Inputs: p.Inputs}
		if err := cmp.Or(b.Parse(string(head[:firstLine]), template.Path), b.Parse(string(head[firstLine:]), template.Header)); err != nil {
			return err
		}
		built := b.Template()
		fixed, ok := built.Fixed()
		if !ok || r.bodyTemplate != nil {
			r.wire, r.head = nil, built
			return nil
		}
		head = append(head[:0], fixed...)
	}
	r.wire = r.endHeader(head, len(r.body))
	return nil
}

// appendHeader adds the HTTP/1.1 header for a body of that length.
func (r *request) appendHeader(dst []byte, length int, counter int64) []byte {
	if r.wire != nil {
		return append(dst, r.wire...)
	}
	return r.endHeader(r.head.Append(dst, counter), length)
}

func (r *request) endHeader(dst []byte, length int) []byte {
	if r.sized {
		dst = append(dst, "Content-Length: "...)
		dst = append(strconv.AppendInt(dst, int64(length), 10), "\r\n"...)
	}
	return append(dst, "\r\n"...)
}

func (p *Plan) compileHTTP2(r *request, method string, u targets.URL, headers []Header) error {
	scheme := "http"
	if u.TLS {
		scheme = "https"
	}
	pseudo := []Header{
		{Name: ":method", Value: method}, {Name: ":scheme", Value: scheme},
		{Name: ":authority", Value: headers[0].Value}, {Name: ":path", Value: u.Path},
	}
	for _, h := range append(pseudo, headers[1:]...) {
		name := strings.ToLower(h.Name)
		if slices.Contains([]string{"connection", "keep-alive", "proxy-connection", "upgrade"}, name) {
			continue // HTTP/2 forbids them
		}
		syntax := template.Header
		if name == ":path" {
			syntax = template.Path
		}
		value, err := p.parseTemplate(h.Value, syntax)
		if err != nil {
			return err
		}
		r.fields = append(r.fields, field{name, value})
	}
	return nil
}

// smallBody returns a body that is sent in one piece. A templated one is built in *scratch.
func (r *request) smallBody(counter int64, scratch *[]byte) []byte {
	if r.bodyTemplate == nil {
		return r.body
	}
	*scratch = r.bodyTemplate.Append((*scratch)[:0], counter)
	return *scratch
}

// upload returns a body that is sent piece by piece, or nil for an empty one.
func (r *request) upload(counter int64) h2.Upload {
	switch {
	case len(r.body) == 0:
		return nil
	case r.bodyTemplate != nil && len(r.body) > inlineBody:
		return r.bodyTemplate.Fill(counter)
	}
	var own []byte
	return bytes.NewBuffer(r.smallBody(counter, &own))
}
