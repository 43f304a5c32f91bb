package e2e

import (
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"
)

// slowStore stands for a database. A PUT to a path is a migration that slows that path for everyone.
func slowStore(t *testing.T) (url string) {
	var migrated sync.Map
	s := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPut {
			migrated.Store(r.URL.Path, true)
		}
		if _, slow := migrated.Load(r.URL.Path); slow {
			time.Sleep(40 * time.Millisecond)
		}
		time.Sleep(5 * time.Millisecond)
	}))
	t.Cleanup(s.Close)
	return s.URL
}

func TestServices(t *testing.T) {
	t.Parallel()
	runScripts(t, "services", "STORE="+slowStore(t))
}
