package main

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

// openStore connects to DB_URL, which `twinlap study` sets and `twinlap serve` prints.
func openStore(tb testing.TB, name string) store {
	url := os.Getenv("DB_URL")
	if url == "" {
		tb.Skip("DB_URL is not set")
	}
	s, err := connect(url, stores[name])
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(s.close)
	return s
}

// get serves one request from a new server, whose clock stands still and whose
// random ids are always the same.
func get(t *testing.T, server string, s store, target string) response {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	a := &app{
		store: s,
		now:   func() time.Time { return time.Date(2020, 1, 2, 3, 4, 5, 0, time.UTC) },
		intN:  rand.New(rand.NewPCG(1, 2)).IntN,
	}
	go func() { _ = servers[server](listener, a) }()

	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+listener.Addr().String()+target, nil)
	if err != nil {
		t.Fatal(err)
	}
	request.Close = true
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	if err != nil {
		t.Fatal(err)
	}
	return response{reply.StatusCode, reply.Header.Get("Content-Type"), body}
}

func (r response) String() string {
	return fmt.Sprintf("%d %s %s", r.status, r.contentType, r.body)
}

func TestRoutesWithoutADatabase(t *testing.T) {
	for target, want := range map[string]string{
		"/":      "200 text/plain; charset=utf-8 Hello world",
		"/text":  "200 text/plain; charset=utf-8 Hello world",
		"/json":  `200 application/json {"message":"Hello world","ts":"2020-01-02T03:04:05Z"}`,
		"/sql1":  "503 text/plain; charset=utf-8 there is no database",
		"/sql2":  "503 text/plain; charset=utf-8 there is no database",
		"/other": "404 text/plain; charset=utf-8 not found",
	} {
		for server := range servers {
			if got := get(t, server, nil, target).String(); got != want {
				t.Errorf("%s %s:\n got %s\nwant %s", server, target, got, want)
			}
		}
	}
}

func TestBadURLKeepsItsPasswordOutOfTheError(t *testing.T) {
	if _, err := connect("postgres://user:secret@127.0.0.1:port/db", openSQL); err == nil || strings.Contains(err.Error(), "secret") {
		t.Errorf("got error %v", err)
	}
}

// forEachVariant runs check on every pair of an HTTP server and a store.
func forEachVariant(t *testing.T, check func(t *testing.T, server string, s store)) {
	for name := range stores {
		for server := range servers {
			t.Run(server+"+"+name, func(t *testing.T) { check(t, server, openStore(t, name)) })
		}
	}
}

func TestSQL1TellsTheDatabaseTime(t *testing.T) {
	forEachVariant(t, func(t *testing.T, server string, s store) {
		got := get(t, server, s, "/sql1")
		var m message
		if err := json.Unmarshal(got.body, &m); err != nil || got.status != http.StatusOK || m.Message != greeting {
			t.Fatalf("got %s", got)
		}
		// A day either way allows for the database's time zone.
		day, _, _ := strings.Cut(m.Time, " ")
		if date, err := time.Parse(time.DateOnly, day); err != nil || time.Since(date).Abs() > 48*time.Hour {
			t.Errorf("the time is %q", m.Time)
		}
	})
}

func TestSQL2GivesTheSameRecords(t *testing.T) {
	reference := openStore(t, "database-sql")
	for query, count := range map[string]int{
		"": 20, "?queries=7": 7, "?queries=0": 1, "?queries=-3": 1, "?queries=many": 1,
		"?queries=501": 500, "?queries=99999999999999999999": 500,
	} {
		want := get(t, "net/http", reference, "/sql2"+query)
		var records []record
		if err := json.Unmarshal(want.body, &records); err != nil || len(records) != count || records[0].RandomNumber == 0 {
			t.Fatalf("/sql2%s: want %d records, got %.200s", query, count, want)
		}
		forEachVariant(t, func(t *testing.T, server string, s store) {
			if got := get(t, server, s, "/sql2"+query); got.String() != want.String() {
				t.Errorf("/sql2%s:\n got %.200s\nwant %.200s", query, got, want)
			}
		})
	}
}

func TestStoresKeepRepeatsAndRefuseMissingRecords(t *testing.T) {
	for name := range stores {
		s := openStore(t, name)
		got, err := s.records(t.Context(), []int32{tableRows, 1, tableRows})
		if err != nil || len(got) != 3 || got[0] != got[2] || got[0].ID != tableRows || got[1].ID != 1 {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
		if got, err := s.records(t.Context(), []int32{1, tableRows + 1}); err == nil {
			t.Errorf("%s: got %v for an id that is not in the table", name, got)
		}
	}
}

func TestDatabaseErrorAnswers500(t *testing.T) {
	forEachVariant(t, func(t *testing.T, server string, s store) {
		s.close()
		for _, target := range []string{"/sql1", "/sql2"} {
			if got := get(t, server, s, target); got.status != http.StatusInternalServerError {
				t.Errorf("%s: got %s", target, got)
			}
		}
	})
}

// BenchmarkRecords times /sql2 without HTTP, one request at a time.
func BenchmarkRecords(b *testing.B) {
	for _, queries := range []string{"1", "20", "500"} {
		for _, name := range slices.Sorted(maps.Keys(stores)) {
			b.Run("queries="+queries+"/variant="+name, func(b *testing.B) {
				a := &app{store: openStore(b, name), intN: rand.IntN}
				request := func() {
					if got := a.answer(b.Context(), "/sql2", queries); got.status != http.StatusOK {
						b.Fatal(got)
					}
				}
				request() // connects and prepares, before the timer starts
				b.ReportAllocs()
				for b.Loop() {
					request()
				}
			})
		}
	}
}
