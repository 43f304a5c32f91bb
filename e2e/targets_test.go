package e2e

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

func TestCopiedRequests(t *testing.T) {
	t.Parallel()
	// It answers only the request that every file of the scripts describes.
	own := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if strings.HasPrefix(r.URL.Path, "/slow") {
			time.Sleep(20 * time.Millisecond)
		}
		if r.Method != http.MethodPost || string(body) != `{"it's":1}` || r.Header.Get("Cookie") != "sid=hunter2cookie" {
			http.Error(w, r.Header.Get("Cookie"), http.StatusBadRequest)
		}
	}))
	t.Cleanup(own.Close)
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("another host was loaded") }))
	t.Cleanup(other.Close)
	dir := writeFiles(t, strings.NewReplacer("OWN", own.URL, "OTHER", other.URL).Replace(`
-- copied.txt --
curl 'OWN/a?token=hunter2query' \
  -b 'sid=hunter2cookie' \
  --data-raw $'{"it\'s":1}'
-- api.http --
@base = OWN
@token = huntersecret

### create
POST {{base}}/{{token}}/{{$uuid}}
Cookie: sid=hunter2cookie

{"it's":1}
-- page.har --
{"log": {"pages": [{"title": "OWN/"}], "entries": [
  {"request": {"method": "GET", "url": "OTHER/pixel?id=hunter2pixel"}},
  {"request": {"method": "POST", "url": "OWN/a", "headers": [{"name": "cookie", "value": "sid=hunter2cookie"}], "postData": {"text": "{\"it's\":1}"}}}
]}}
`))
	runScripts(t, "targets", "FILES="+dir, "URL="+own.URL, "OTHER="+other.Listener.Addr().String())
}
