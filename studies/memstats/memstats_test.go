package main

import (
	"bytes"
	"encoding/json"
	"io"
	"math"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"runtime/metrics"
	"slices"
	"sync"
	"testing"
)

// seeded gives the same numbers every time, beginning with the awkward ones.
func seeded() func() float64 {
	awkward := []float64{math.Nextafter(1, 0), 0, 1e-6, 9.9e-7, 1e-12, 0.5, 0.5}
	rng := rand.New(rand.NewPCG(1, 2))
	return func() (x float64) {
		if len(awkward) == 0 {
			return rng.Float64()
		}
		x, awkward = awkward[0], awkward[1:]
		return x
	}
}

// The calls overlap, so the race detector sees any buffer that two of them share.
func TestVariantsGiveTheSameBytes(t *testing.T) {
	var calls sync.WaitGroup
	for _, size := range []int{0, 1, 2, 7, 1000, 1024, 10_000} {
		var want bytes.Buffer
		if err := writeNumbers(&want, size, seeded()); err != nil {
			t.Fatal(err)
		}
		for _, v := range slices.Repeat(variants, 2) {
			calls.Go(func() {
				var got bytes.Buffer
				if err := v.numbers(&got, size, seeded()); err != nil || got.String() != want.String() {
					t.Errorf("%s with %d numbers: %v\n got %.200s\nwant %.200s", v.name, size, err, &got, &want)
				}
			})
		}
	}
	calls.Wait()
}

func get(t *testing.T, handler http.Handler, route string) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	handler.ServeHTTP(w, httptest.NewRequestWithContext(t.Context(), http.MethodGet, route, nil))
	return w
}

func TestRoutesAnswerSortedNumbers(t *testing.T) {
	for _, v := range variants {
		w := get(t, routes(1024), v.route)
		var numbers []float64
		err := json.Unmarshal(w.Body.Bytes(), &numbers)
		if err != nil || w.Code != http.StatusOK || len(numbers) != 1024 || !slices.IsSorted(numbers) {
			t.Errorf("%s: status %d, error %v, body %.200s", v.route, w.Code, err, w.Body)
		}
	}
}

// pauses counts the times that anything but the collector has stopped the world.
func pauses() (count uint64) {
	sample := []metrics.Sample{{Name: "/sched/pauses/total/other:seconds"}}
	metrics.Read(sample)
	for _, n := range sample[0].Value.Float64Histogram().Counts {
		count += n
	}
	return count
}

func TestWhichVariantsStopTheWorld(t *testing.T) {
	want := map[string]uint64{"memstats": 1, "text-profile": 1}
	for _, v := range variants {
		before := pauses()
		if err := v.watch(); err != nil {
			t.Fatal(err)
		}
		if got := pauses() - before; got != want[v.name] {
			t.Errorf("%s stopped the world %d times, want %d", v.name, got, want[v.name])
		}
	}
}

// BenchmarkWatch times each look at the heap alone. The control has none.
func BenchmarkWatch(b *testing.B) {
	for _, v := range variants[1:] {
		benchmark(b, v.name, v.watch)
	}
}

// BenchmarkRespond times a look at the heap and the response after it.
func BenchmarkRespond(b *testing.B) {
	for _, v := range variants {
		benchmark(b, v.name, func() error {
			if err := v.watch(); err != nil {
				return err
			}
			return v.numbers(io.Discard, 1024, rand.Float64)
		})
	}
}

func benchmark(b *testing.B, variant string, op func() error) {
	b.Run("variant="+variant, func(b *testing.B) {
		b.ReportAllocs()
		before, ops := pauses(), 0.0
		for b.Loop() {
			if err := op(); err != nil {
				b.Fatal(err)
			}
			ops++
		}
		// Rounded, since package testing stops the world too, to count allocations.
		b.ReportMetric(math.Round(float64(pauses()-before)/ops), "world-stops/op")
	})
}
