package fleet

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/twinlap/twinlap/internal/load"
	"github.com/twinlap/twinlap/internal/redact"
)

// Nothing here is dialled: admit only reads.
func TestAllowListCoversEveryAddress(t *testing.T) {
	socket := filepath.Join(os.TempDir(), "app.sock")
	list := must(parseAllowList([]string{"API.test:443", "127.0.0.1:08080", "[::1]:80", "bücher.test:80", "unix:" + socket}))
	admitted := func(p load.Plan, urls string) bool {
		for url := range strings.FieldsSeq(urls) {
			p.Targets = append(p.Targets, load.Target{URL: url})
		}
		_, err := list.admit(assignment{Agents: []string{"me"}, Plan: p}, "me")
		return err == nil
	}
	for urls, want := range map[string]bool{
		"https://api.test/ HTTPS://Api.Test:443/x":  true,
		"127.0.0.1:8080/{{counter}} http://[::1]/":  true,
		"http://xn--bcher-kva.test":                 true,
		"https://other.test@api.test/":              true,
		"http://api.test/":                          false,
		"https://api.test:444/":                     false,
		"https://api.test@other.test/":              false,
		"https://api.test.other.test/":              false,
		"https://other.test#@api.test/":             false,
		"https://api.test/ https://other.test/":     false,
		"localhost:8080 127.0.0.1:8080":             false,
		"http://127.0.0.{{counter}}:8080/":          false,
		"http://127.0.0.1:808{{counter}}/":          false,
		"https://api.test{{counter}}/":              false,
		"unix:" + filepath.ToSlash(socket) + "/get": false,
	} {
		if got := admitted(load.Plan{Templates: true}, urls); got != want {
			t.Errorf("%s admitted: %t", urls, got)
		}
	}
	if !admitted(load.Plan{UnixSocket: socket}, "other.test") || admitted(load.Plan{UnixSocket: socket + "2"}, "https://api.test") {
		t.Error("a socket is not judged by its path")
	}
}

func TestAllowTakesSingleAddressesOnly(t *testing.T) {
	for _, entry := range []string{
		"", "api.test", ":80", "api.test:", "api.test:0", "api.test:https", "*:80", "*.test:80", "10.0.0.0/8:80",
		"http://api.test:80", "me@api.test:80", "unix:80", "UNIX:80", "unix:app.sock",
	} {
		if list, err := parseAllowList([]string{entry}); err == nil {
			t.Errorf("%q was read as %q", entry, list)
		}
	}
}

func TestSmallPlanCannotAskForMuchMemory(t *testing.T) {
	list, target := allowList{"a.test:80"}, load.Target{URL: "a.test"}
	big := load.Target{URL: "a.test", Body: []byte(strings.Repeat("{{uuid}}", 60_000))}
	for name, c := range map[string]struct {
		plan     load.Plan
		admitted bool
	}{
		"headers on each target":    {load.Plan{Targets: slices.Repeat([]load.Target{target}, 20_000), Headers: make([]load.Header, 20_000)}, false},
		"a body on each connection": {load.Plan{Targets: []load.Target{big}, Templates: true, Connections: 10_000}, false},
		"a fixed body":              {load.Plan{Targets: []load.Target{big}, Connections: 10_000}, true},
		"many ordinary targets":     {load.Plan{Targets: slices.Repeat([]load.Target{target}, 100_000), Headers: make([]load.Header, 10)}, true},
	} {
		if _, err := list.admit(assignment{Agents: []string{"me"}, Plan: c.plan}, "me"); (err == nil) != c.admitted {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func FuzzAssignment(f *testing.F) {
	plan := load.Plan{
		Pace: load.Pace{Duration: time.Second, Rate: load.Steady(5)}, Templates: true, Connections: 4,
		Targets: []load.Target{{URL: "http://a.test/{{counter}}", Body: []byte("x")}, {URL: "A.test:80"}},
	}
	f.Add(must(json.Marshal(assignment{Agents: []string{"you", "me"}, Plan: plan})))
	f.Add([]byte(`{"agents":["me"],"plan":{"connections":-1,"unix_socket":"80","part":{"of":-3}}}`))
	f.Fuzz(func(t *testing.T, message []byte) {
		a, err := decodeAssignment(message)
		if err != nil {
			return
		}
		part, err := allowList{"a.test:80"}.admit(a, "me")
		if err != nil || part.Check() != nil {
			return
		}
		if addresses := must(part.Addresses()); !slices.Equal(addresses, []string{"a.test:80"}) {
			t.Errorf("admitted %q", addresses)
		}
	})
}

func FuzzStatus(f *testing.F) {
	f.Add([]byte(`{"phase":4,"length":9}` + "\n" + `{"tick":0,"ok":1,"latency":{"min":5,"max":5,"buckets":"Cg=="}}` + "\n"))
	f.Add([]byte(`{"offset":-1}` + "\n " + `{"tick":4000000000000}` + "\n"))
	f.Fuzz(func(t *testing.T, message []byte) {
		s, err := decodeStatus(message)
		if err != nil {
			return
		}
		m := member{share: share{recorder: load.NewRecorder(load.Plan{Targets: []load.Target{{}}})}}
		if m.take(s, func(*load.Snapshot) {}) != nil {
			return
		}
		_ = m.take(s, func(*load.Snapshot) { t.Error("a repeated status was counted again") })
		m.result()
	})
}

func TestClockGapIsWithinHalfTheBestRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		span := func(most time.Duration, name string) time.Duration {
			return time.Duration(rapid.Int64Range(0, int64(most)).Draw(t, name))
		}
		ahead, best := span(2000*time.Hour, "ahead")-1000*time.Hour, time.Hour
		var gap clockGap
		for i := range clockSamples {
			sent, out, back := time.Duration(i)*briskBeat, span(time.Second, "out"), span(time.Second, "back")
			gap.add(sent, sent+out+ahead, sent+out+back)
			best = min(best, out+back)
		}
		if wrong := (gap.middle() - ahead).Abs(); wrong > best/2+1 {
			t.Errorf("wrong by %v with a round trip of %v", wrong, best)
		}
	})
}

func TestAcceptedURLKeepsNoSecretInASavedRun(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		url := rapid.StringMatching(`(nats://b:1,)?(nats://|tls://)?(me:)?[0-9=',/:@#?% ]{0,2}SECRET[0-9=',/:@#?% ]{0,2}@a:4222`).Draw(t, "url")
		shown := ""
		for server := range strings.SplitSeq(url, ",") {
			shown += redact.URL(server)
		}
		if err := (Link{URL: url}).Check(); err != nil {
			shown = err.Error()
		}
		// Before a colon, and after none, it is the user's name.
		if strings.Contains(shown, "SECRET") && !strings.Contains(shown, ":"+redact.Mask) {
			t.Errorf("shown as %s", shown)
		}
	})
}
