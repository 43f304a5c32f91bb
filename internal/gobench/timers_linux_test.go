package gobench

import (
	"strings"
	"testing"

	"github.com/twinlap/twinlap/internal/build"
)

// Each op of a "Clock" benchmark waits for a timer's work, so that no machine is too fast or too slow to see it.
const timers = `
-- go.mod --
module timers

go 1.26
-- timers_test.go --
package timers

import (
	"testing"
	"time"
)

var kept []byte

func afterWork(b *testing.B, background func(worked chan<- bool)) {
	worked := make(chan bool)
	go background(worked)
	for range min(b.N, 3) {
		<-worked
	}
}

func BenchmarkClockTicker(b *testing.B) {
	afterWork(b, func(worked chan<- bool) {
		for range time.Tick(time.Millisecond) {
			worked <- true
		}
	})
}

func BenchmarkClockSleeper(b *testing.B) {
	afterWork(b, func(worked chan<- bool) {
		for {
			time.Sleep(time.Millisecond)
			worked <- true
		}
	})
}

func BenchmarkSeldomSleeps(b *testing.B) { time.Sleep(time.Millisecond) }

func BenchmarkEachOpSleeps(b *testing.B) {
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			time.Sleep(time.Microsecond)
		}
	})
}

func BenchmarkCollects(b *testing.B) {
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			kept = make([]byte, 1<<20)
		}
	})
}
`

func TestWorkByTheClockIsToldFromWaiting(t *testing.T) {
	dir := t.TempDir()
	writeKnobs(dir, timers, nil)
	b := must(build.New(1))
	defer b.Close()
	plan := must(Plan(t.Context(), b, Spec{Source: build.Selection{Dir: dir}, Alone: true}, func(string) {}))
	if len(plan.Cases) != 5 {
		t.Fatalf("got %+v", plan)
	}
	for _, c := range plan.Cases {
		must(0, c.Subject.(*subject).entries[0].withProcess(t.Context(), false, func(s *session) error {
			if got := must(s.complete(call{n: 100})).byClock; got != strings.HasPrefix(c.Name, "Clock") {
				t.Errorf("%s: byClock is %t", c.Name, got)
			}
			return nil
		}))
	}
}
