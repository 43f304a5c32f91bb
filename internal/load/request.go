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
}

type field struct {
	name  string
	value template.Template
}

func (p *Plan) parseTemplate(text string) (template.Template, error) {
	if p.Templates {
		return template.Parse(text)
	}
	return template.Literal(text), nil
}

func (p *program) compile(t Target, u targets.URL) (*request, error) {
	method := cmp.Or(t.Method, "GET")
	if err := cmp.Or(targets.CheckMethod(method), targets.CheckPath(u.Path)); err != nil {
		return nil, err
	}
	if !p.Templates && strings.Contains(u.Path, " ") {
		return nil, usage.Errorf("a URL holds a space: write it as %%20, or add --template")
	}
	r := &request{
		body:       t.Body,
		sized:      len(t.Body) > 0 || slices.Contains([]string{"POST", "PUT", "PATCH"}, method),
		isHEAD:     method == "HEAD",
		idempotent: slices.Contains([]string{"GET", "HEAD", "OPTIONS", "TRACE", "PUT", "DELETE"}, method),
	}
	var err error
	if r.bodyTemplate, err = p.bodyTemplate(t.Body); err != nil {
		return nil, err
	}
	headers, err := p.headers(t, u, r)
	if err != nil {
		return nil, err
	}
	if p.HTTP2 {
		return r, p.compileHTTP2(r, method, u, headers)
	}
	return r, p.compileHTTP1(r, method, u, headers)
}

// bodyTemplate is nil for a body that never changes. Targets that share a body share it too.
func (p *program) bodyTemplate(body []byte) (*template.Template, error) {
	parsed, known := p.bodyTemplates[shared(body)]
	if known || !p.Templates {
		return parsed, nil
	}
	t, err := template.Parse(string(body))
	if _, fixed := t.Fixed(); !fixed {
		parsed = &t
	}
	p.bodyTemplates[shared(body)] = parsed
	return parsed, err
}

// headers lists what a request carries apart from Content-Length, Host first.
func (p *Plan) headers(t Target, u targets.URL, r *request) ([]Header, error) {
	list := []Header{{Name: "Host", Value: u.Host}}
	for _, h := range slices.Concat(t.Headers, p.Headers) {
		if err := h.Check(); err != nil {
			return nil, err
		}
		switch strings.ToLower(h.Name) {
		case "host":
			list[0] = h
			continue
		case "content-length":
			if r.bodyTemplate == nil && h.Value != strconv.Itoa(len(t.Body)) {
				return nil, usage.Errorf("Content-Length does not match the body's %d bytes: leave it out, and twinlap sets it", len(t.Body))
			}
			r.sized = true
			continue
		case "transfer-encoding":
			return nil, usage.Errorf("request bodies are sent with a Content-Length: leave out Transfer-Encoding")
		case "connection":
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

func (p *Plan) compileHTTP1(r *request, method string, u targets.URL, headers []Header) (err error) {
	var text strings.Builder
	text.WriteString(method + " " + u.Path + " HTTP/1.1\r\n")
	for _, h := range headers {
		text.WriteString(h.Name + ": " + h.Value + "\r\n")
	}
	if r.head, err = p.parseTemplate(text.String()); err != nil {
		return err
	}
	if _, fixed := r.head.Fixed(); fixed && r.bodyTemplate == nil {
		r.wire, r.head = r.appendHeader(nil, len(r.body), 0), template.Template{}
	}
	return nil
}

// appendHeader adds the HTTP/1.1 header for a body of that length.
func (r *request) appendHeader(dst []byte, length int, counter int64) []byte {
	if r.wire != nil {
		return append(dst, r.wire...)
	}
	dst = r.head.Append(dst, counter)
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
		value, err := p.parseTemplate(h.Value)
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
