package journey

import (
	"errors"
	"fmt"
	"mime"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode/utf8"
	"unsafe"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/twinlap/twinlap/internal/load/http1"
	"github.com/twinlap/twinlap/internal/load/template"
)

// Response is the answer to a Walker's latest request.
type Response struct {
	Status int
	Header *http1.Fields
	// Body is decompressed, and needed only if the step ReadsBody. Past MaxBody it may be cut.
	Body []byte
	// Undecoded says that its Content-Encoding could not be undone.
	Undecoded bool
	Took      time.Duration
	// Expected says whether the status will do for a step that states none.
	Expected bool
}

// reply is a Response with its decoded text cached, so that checks share the work.
type reply struct {
	Response
	text   value
	isJSON bool
}

// Receive judges a response. It returns the next request if there is a redirect to
// follow, and nil if the step has passed. Its errors quote no value.
func (w *Walker) Receive(r Response) (*Request, error) {
	s := w.script.Steps[w.step]
	w.response = reply{Response: r}
	w.keepCookies()
	if s.follows && r.Status/100 == 3 {
		if location := r.Header.First("Location"); location != "" {
			if err := w.redirect(location); err != nil {
				return nil, w.script.problem(s.line, "in a redirect, %w", err)
			}
			return w.complete(), nil
		}
	}
	switch {
	case !s.StatesStatus && !r.Expected:
		return nil, w.script.problem(s.line, "the status is %d; if that is intended, write 'HTTP %[1]d' under the request", r.Status)
	case s.status != 0 && s.status != r.Status:
		return nil, w.script.problem(s.statusLine, "the status is %d, not %d", r.Status, s.status)
	case s.version != "" && s.version != r.Header.Version:
		return nil, w.script.problem(s.statusLine, "the response is HTTP/%s, not HTTP/%s; --http2 chooses that, and 'HTTP' alone takes any", r.Header.Version, s.version)
	}
	for _, c := range s.checks {
		if err := c.run(w); err != nil {
			return nil, w.script.problem(c.line, "%w", err)
		}
	}
	w.response = reply{} // lets go of the body
	return nil, nil
}

func (w *Walker) redirect(location string) error {
	if w.redirects++; w.redirects > w.script.Steps[w.step].maxRedirects {
		return errors.New("there are more than max-redirs allows")
	}
	from, errFrom := url.Parse(w.url())
	to, errTo := url.Parse(template.InURL.Text(location))
	if errFrom != nil || errTo != nil {
		return errors.New("the URL is not valid")
	}
	if status, r := w.response.Status, &w.request; status >= http.StatusMovedPermanently && status <= http.StatusSeeOther && r.Method != http.MethodGet {
		r.Method, w.bodiless = http.MethodGet, true
	}
	before := w.request.URL
	err := w.locateAt(from.ResolveReference(to).String())
	if u := &w.request.URL; u.User == nil && sameServer(*u, before) {
		u.User = before.User
	}
	return err
}

// bytes is the body without a copy, so what is captured from it has to be cloned.
func (w *Walker) bytes() (value, error) {
	switch r := &w.response; {
	case len(r.Body) > MaxBody:
		return value{}, fmt.Errorf("the body is over the limit of %d MB for captures and asserts", MaxBody>>20)
	case r.Undecoded:
		return value{}, errors.New("the body cannot be decompressed")
	}
	return value{kind: isBytes, text: unsafe.String(unsafe.SliceData(w.response.Body), len(w.response.Body))}, nil
}

// text is the body in UTF-8.
func (w *Walker) text() (value, error) {
	r := &w.response
	if r.text.kind != nothing {
		return r.text, nil
	}
	v, err := w.bytes()
	if contentType := strings.ToLower(r.Header.First("Content-Type")); err == nil && strings.Contains(contentType, "charset") && !strings.HasSuffix(contentType, "utf-8") {
		_, parameters, _ := mime.ParseMediaType(contentType) // without one, the name is refused
		charset, unknown := htmlindex.Get(parameters["charset"])
		if unknown != nil {
			return v, errors.New("the body has a charset that is not known")
		}
		v.text, err = charset.NewDecoder().String(v.text)
	}
	if err == nil && !utf8.ValidString(v.text) {
		err = errors.New("the body is not UTF-8 text, and has no other charset")
	}
	if err == nil {
		r.text = stringValue(v.text)
	}
	return r.text, err
}

// json is the body, if that is JSON.
func (w *Walker) json() (value, error) {
	v, err := w.text()
	if r := &w.response; err == nil && !r.isJSON {
		if r.isJSON = validJSON(v.text); !r.isJSON {
			err = errors.New("the body is not JSON")
		}
	}
	return v, err
}
