package targets

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// harEntry is the part of an HTTP Archive's entry that tells what was sent.
type harEntry struct {
	Request struct {
		Method, URL      string
		Headers, Cookies []Header
		BodySize         float64
		PostData         struct {
			MimeType, Text, Encoding string
			// Params are pairs of text for a form, and may be anything otherwise.
			Params []json.RawMessage
		}
	}
	// Cache is Chrome's own, and names the cache that answered.
	Cache json.RawMessage `json:"_fromCache"`
}

func (r *reader) readHAR(text string) error {
	var har struct {
		Log struct {
			Pages   []struct{ Title string }
			Entries []json.RawMessage
		}
	}
	lineAt := func(offset int) int { return 1 + strings.Count(text[:min(max(offset, 0), len(text))], "\n") }
	err := json.Unmarshal([]byte(text), &har)
	r.at = 1
	if broken, ok := errors.AsType[*json.SyntaxError](err); ok {
		r.at = lineAt(int(broken.Offset))
		return fmt.Errorf("%w; save the HAR again", err)
	}
	if err != nil || har.Log.Entries == nil {
		return errors.New("this JSON is not a HAR, which has log.entries, and vegeta's JSON format has one target a line")
	}
	refuse := func(i int, err error) error {
		r.at = lineAt(strings.Index(text, string(har.Log.Entries[i])))
		return fmt.Errorf("entry %d: %w", i+1, err)
	}

	entries, recorded := make([]harEntry, len(har.Log.Entries)), []Target(nil)
	for i, raw := range har.Log.Entries {
		if err := json.Unmarshal(raw, &entries[i]); err != nil || entries[i].Request.URL == "" {
			return refuse(i, errors.New("expected a request with a method, a url, and headers that each have a name and a value"))
		}
		if isWebURL(entries[i].Request.URL) {
			recorded = append(recorded, entries[i].head())
		}
	}
	// Chrome's title for a page is its URL.
	if r.page = pageHost(recorded); len(har.Log.Pages) > 0 && isWebURL(har.Log.Pages[0].Title) {
		r.page = cmp.Or(hostOf(strings.Fields(har.Log.Pages[0].Title)[0]), r.page)
	}
	if r.page == "" && len(recorded) > 0 {
		return errors.New("the page's own URL cannot be read; save the HAR again")
	}

	unsendable := map[string]int{}
	for i := range entries {
		if kind := entries[i].unsendable(); kind != "" {
			unsendable[kind]++
		} else if r.wanted(entries[i].Request.URL) {
			if err := r.addEntry(&entries[i]); err != nil {
				return refuse(i, err)
			}
		}
	}
	if len(unsendable) > 0 {
		r.leaveOut(counted(unsendable))
	}
	return nil
}

func isWebURL(text string) bool {
	scheme, _, found := strings.Cut(text, "://")
	return found && (strings.EqualFold(scheme, "http") || strings.EqualFold(scheme, "https"))
}

// head is the request without its body and HTTP/2's pseudo-headers.
func (e *harEntry) head() Target {
	t := Target{Method: e.Request.Method, URL: e.Request.URL}
	t.Headers = slices.DeleteFunc(slices.Clone(e.Request.Headers), func(h Header) bool { return strings.HasPrefix(h.Name, ":") })
	return t
}

// unsendable names the kind of an entry that was no request and answer on the network.
func (e *harEntry) unsendable() string {
	switch t := e.head(); {
	case strings.HasPrefix(t.URL, "ws"), strings.EqualFold(t.header("Upgrade"), "websocket"), t.Method == http.MethodConnect:
		return "WebSockets and tunnels"
	case !isWebURL(t.URL):
		return "URLs that are not HTTP"
	case slices.Contains([]string{`"memory"`, `"disk"`}, string(e.Cache)):
		return "requests that the browser's cache answered"
	}
	return ""
}

func (r *reader) addEntry(e *harEntry) (err error) {
	t, post := e.head(), &e.Request.PostData
	// The body is recorded whole, however it was framed.
	t.Headers = slices.DeleteFunc(t.Headers, func(h Header) bool { return h.is("Transfer-Encoding") })
	t.URL = encodeSpaces(t.URL)
	t.addDefault("Cookie", joinPairs(e.Request.Cookies, "; ", func(text string) string { return text }))
	if post.Text != "" || len(post.Params) > 0 {
		t.addDefault("Content-Type", post.MimeType)
	}
	switch {
	case post.Encoding == "base64":
		if t.Body, err = base64.StdEncoding.DecodeString(post.Text); err != nil {
			return fmt.Errorf("its body: %w", err)
		}
	case post.Text != "":
		t.Body = []byte(post.Text)
	case len(post.Params) > 0 && t.hasType(formType):
		pairs := make([]Header, len(post.Params))
		for i := range pairs {
			if json.Unmarshal(post.Params[i], &pairs[i]) != nil {
				return errors.New("a field of its form is not text: remove the entry")
			}
		}
		t.Body = []byte(joinPairs(pairs, "&", url.QueryEscape))
	}
	// Browsers leave out uploaded files and large bodies, and spoil binary ones.
	sent, err := strconv.Atoi(t.header("Content-Length"))
	if err != nil && t.Body == nil && t.Method != http.MethodGet {
		sent = max(int(e.Request.BodySize), len(post.Params))
	}
	if sent > 0 && sent != len(t.Body) && (t.Body == nil || t.hasType("multipart/") || strings.ContainsRune(post.Text, utf8.RuneError)) {
		return errors.New("the browser did not record its whole body: remove the entry, or write the request in a .http file")
	}
	return r.addCopied(t)
}

func joinPairs(pairs []Header, separator string, escape func(string) string) string {
	parts := make([]string, len(pairs))
	for i, pair := range pairs {
		parts[i] = escape(pair.Name) + "=" + escape(pair.Value)
	}
	return strings.Join(parts, separator)
}
