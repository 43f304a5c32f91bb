package marshal

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/panjf2000/ants/v2"
)

type variant struct {
	name    string
	marshal Func
}

// variants lists the baseline first.
func variants(tb testing.TB, workers int) []variant {
	pool, err := ants.NewPool(workers)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(pool.Release)
	return []variant{
		{"serial", Serial},
		{"channels", Channels(workers)},
		{"pool", Pooled(pool)},
		{"chunked", Chunked(workers)},
		{"goccy", Goccy},
		{"tuned", Tuned},
	}
}

// forEachVariant runs check in a bubble, which fails if a goroutine is left blocked.
func forEachVariant(t *testing.T, check func(t *testing.T, v variant)) {
	for _, workers := range []int{1, 3, 20} {
		synctest.Test(t, func(t *testing.T) {
			for _, v := range variants(t, workers) {
				v.name = fmt.Sprintf("%s with %d workers", v.name, workers)
				check(t, v)
			}
		})
	}
}

func TestVariantsGiveTheSameBytes(t *testing.T) {
	records := newRecords(1000)
	want := make([][]byte, len(records))
	for i, record := range records {
		var err error
		if want[i], err = json.Marshal(record); err != nil {
			t.Fatal(err)
		}
	}
	forEachVariant(t, func(t *testing.T, v variant) {
		for _, count := range []int{0, 1, 10, 1000} {
			got, err := v.marshal(t.Context(), records[:count])
			if err != nil {
				t.Fatalf("%s: %v", v.name, err)
			}
			// Results are the caller's: neither a later call nor an append may change them.
			if _, err := v.marshal(t.Context(), records[900:]); err != nil {
				t.Fatalf("%s: %v", v.name, err)
			}
			for _, text := range got {
				_ = append(text, '!')
			}
			if !slices.EqualFunc(got, want[:count], bytes.Equal) {
				t.Errorf("%s differs from encoding/json on %d records", v.name, count)
			}
		}
	})
}

func TestBadRecordFailsTheBatch(t *testing.T) {
	records := newRecords(300)
	forEachVariant(t, func(t *testing.T, v variant) {
		for _, bad := range []int{0, 150, 299} {
			batch := slices.Clone(records)
			batch[bad].Latitude = math.NaN()
			got, err := v.marshal(t.Context(), batch)
			if got != nil || err == nil || !strings.Contains(err.Error(), "unsupported value: NaN") {
				t.Errorf("%s, record %d: %d results and error %v", v.name, bad, len(got), err)
			}
			clear(batch) // a race, if a worker were still reading
		}
	})
}

func TestCancelledBeforeTheStart(t *testing.T) {
	records := newRecords(300)
	forEachVariant(t, func(t *testing.T, v variant) {
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		if got, err := v.marshal(ctx, records); got != nil || !errors.Is(err, context.Canceled) {
			t.Errorf("%s: %d results and error %v", v.name, len(got), err)
		}
	})
}

// Whether the cancellation or the last record comes first is up to the
// scheduler. Either way the outcome is whole: all the results, or none.
func TestCancelledOnTheWay(t *testing.T) {
	records := newRecords(1000)
	forEachVariant(t, func(t *testing.T, v variant) {
		batch := slices.Clone(records)
		ctx, cancel := context.WithCancel(t.Context())
		go cancel()
		got, err := v.marshal(ctx, batch)
		clear(batch) // a race, if a worker were still reading

		cancelled := got == nil && errors.Is(err, context.Canceled)
		finished := err == nil && len(got) == len(batch) && !slices.ContainsFunc(got, func(text []byte) bool { return text == nil })
		if !cancelled && !finished {
			t.Errorf("%s: %d results and error %v", v.name, len(got), err)
		}
	})
}

func TestReleasedPoolIsAnError(t *testing.T) {
	pool, err := ants.NewPool(1)
	if err != nil {
		t.Fatal(err)
	}
	pool.Release()
	if _, err := Pooled(pool)(t.Context(), newRecords(3)); !errors.Is(err, ants.ErrPoolClosed) {
		t.Errorf("got error %v, want %v", err, ants.ErrPoolClosed)
	}
}

func FuzzTunedMatchesEncodingJSON(f *testing.F) {
	f.Add("", 0.0, 0)
	f.Add("a \"quote\", a \\ and a\nbreak, well past eight bytes", 1e-6, -1)
	f.Add("<b>&</b>\t\x00\x7f", 9e-7, math.MaxInt)
	f.Add("né \u2028 世界 \xff", 1e21, math.MinInt)
	f.Add("infinite", math.Inf(-1), 1)
	f.Fuzz(func(t *testing.T, s string, x float64, n int) {
		for _, record := range []Record{
			{About: s, Latitude: x, Age: n},
			{Tags: []string{}, Friends: []Friend{}},
			{Tags: []string{s, s}, Friends: []Friend{{n, s}}, Longitude: -x},
		} {
			want, wantErr := json.Marshal(record)
			got, err := Tuned(t.Context(), []Record{record})
			if (err == nil) != (wantErr == nil) || err == nil && !bytes.Equal(got[0], want) {
				t.Errorf("got %s, %v\nwant %s, %v", got, err, want, wantErr)
			}
		}
	})
}

// BenchmarkMarshal varies the batch, with five workers for each CPU, which suits those that hand over records.
func BenchmarkMarshal(b *testing.B) {
	for _, count := range []int{10, 1000, 10_000} {
		b.Run(fmt.Sprintf("records=%d", count), func(b *testing.B) { benchmark(b, count, 5) })
	}
}

// BenchmarkWorkers varies the workers, on a batch of 1,000.
func BenchmarkWorkers(b *testing.B) {
	for perCPU := 1; perCPU <= 10; perCPU++ {
		b.Run(fmt.Sprintf("per-cpu=%d", perCPU), func(b *testing.B) { benchmark(b, 1000, perCPU) })
	}
}

func benchmark(b *testing.B, count, perCPU int) {
	records := newRecords(count)
	for _, v := range variants(b, perCPU*runtime.GOMAXPROCS(0)) {
		b.Run("variant="+v.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := v.marshal(b.Context(), records); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
