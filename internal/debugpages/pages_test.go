package debugpages

import (
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/twinlap/twinlap/internal/load"
)

func TestServerNameMayHaveAPortAsInTheLoad(t *testing.T) {
	s := httptest.NewTLSServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer s.Close()
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.Certificate().Raw})
	if _, err := NewClient(load.TLS{CA: ca, ServerName: "example.com:443"}, "").Get(t.Context(), s.URL, nil); err != nil {
		t.Error(err)
	}
}

// Nothing here is dialled.
func TestHeadersGoOnlyWhereTheLoadSendsThem(t *testing.T) {
	plan := load.Plan{Targets: []load.Target{{URL: "https://a.test:8443/"}}, Headers: []load.Header{{Name: "Authorization", Value: "x"}}}
	for folder, want := range map[string]bool{
		"https://a.test:8443/debug": true,
		"http://a.test:8443/debug":  false,
		"https://a.test:6060/debug": false,
	} {
		if got := len(New(folder, plan, time.Second).headers) > 0; got != want {
			t.Errorf("%s gets the headers: %t", folder, got)
		}
	}
}
