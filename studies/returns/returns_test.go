package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
)

var counts = []int{1, 10, 20, 50, 1000}

// wantBody spells the body out with fmt, so it shares no code with the variants.
func wantBody(count int) string {
	var body strings.Builder
	for i := range count {
		fmt.Fprintf(&body, "First%[1]d Last%[1]d,user%[1]d@example.com,+1-555-01%[1]d,%[1]d Mill Lane,%d\n",
			i, 631152000+86400*int64(i))
	}
	return body.String()
}

// The requests overlap, so the race detector sees any buffer that two of them share.
func TestRoutesGiveTheSameBody(t *testing.T) {
	var requests sync.WaitGroup
	for _, count := range append([]int{0, 20_000}, counts...) {
		handler, want := routes(count), wantBody(count)
		for _, v := range slices.Repeat(variants, 4) {
			requests.Go(func() {
				got := httptest.NewRecorder()
				handler.ServeHTTP(got, httptest.NewRequestWithContext(t.Context(), http.MethodGet, v.route, nil))
				if got.Code != http.StatusOK || got.Body.String() != want {
					t.Errorf("%s with %d users: status %d, body %.200q", v.route, count, got.Code, got.Body)
				}
			})
		}
	}
	requests.Wait()
}

func TestTunedUsersOutliveTheScratchBuffer(t *testing.T) {
	kept := tuned(50)
	if err := writeTuned(io.Discard, tuned(50)); err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(kept, values(50)) {
		t.Errorf("a later call changed the users: %v", kept)
	}
}

// BenchmarkBuild times making the users, and nothing else.
func BenchmarkBuild(b *testing.B) {
	for _, count := range counts {
		benchmarkBuild(b, count, "values", values)
		benchmarkBuild(b, count, "pointers", pointers)
		benchmarkBuild(b, count, "separate", separate)
		benchmarkBuild(b, count, "tuned", tuned)
	}
}

func benchmarkBuild[T any](b *testing.B, count int, variant string, build func(int) []T) {
	b.Run(fmt.Sprintf("count=%d/variant=%s", count, variant), func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			build(count)
		}
	})
}

// BenchmarkRespond times making the users and writing their lines.
func BenchmarkRespond(b *testing.B) {
	for _, count := range counts {
		for _, v := range variants {
			b.Run(fmt.Sprintf("count=%d/variant=%s", count, v.name), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					if err := v.respond(io.Discard, count); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
