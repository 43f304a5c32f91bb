package httpbench

import (
	"net"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/twinlap/twinlap/internal/proc"
)

func TestOnlyDeniedTimeIsTakenOut(t *testing.T) {
	one, shared := proc.Placement{Server: []int{1}, Cores: 1}, proc.Placement{Cores: 2}
	for _, c := range []struct {
		name    string
		place   proc.Placement
		threads [][2]int // milliseconds ran and queued, in a slice of 100
		denied  int
		// sound is whether the server counts as never waiting.
		sound bool
	}{
		{"undisturbed", one, [][2]int{{95, 5}, {5, 60}}, 0, true},
		{"disturbed", one, [][2]int{{65, 35}, {5, 60}}, 30, true},
		{"stalls, while its monitor thread queues", one, [][2]int{{85, 5}, {5, 60}}, 0, true},
		{"stalls and is disturbed", one, [][2]int{{55, 35}, {5, 60}}, 30, true},
		{"mostly waits", one, [][2]int{{20, 30}}, 30, false},
		{"queues behind the generator", shared, [][2]int{{95, 5}, {95, 5}}, 0, true},
		{"both threads on one core", shared, [][2]int{{50, 50}, {50, 50}}, 90, true},
		{"contends for a lock", shared, [][2]int{{55, 25}, {55, 25}}, 40, false},
	} {
		var a account
		a.Elapsed, a.CPU = 100*ms, 10*ms
		var threads []proc.ThreadTime
		for _, thread := range slices.Backward(c.threads) {
			ran, queued := time.Duration(thread[0])*ms, time.Duration(thread[1])*ms
			threads, a.inside = append(threads, proc.ThreadTime{Ran: ran, Queued: queued}), a.inside+ran
		}
		if a.enqueue(threads, c.place); a.denied != time.Duration(c.denied)*ms || a.neverWaits(c.place) != c.sound {
			t.Errorf("%s: denied %v, demand %.2f", c.name, a.denied, a.demand(c.place))
		}
	}
}

func TestServerWithHelpersIsNeverCredited(t *testing.T) {
	t.Parallel()
	database, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer database.Close()
	s := subjectOf(t, specOf(unruly, "", "-dial="+database.Addr().String(), "-child"))
	samples := mustRound(t, s)
	got := []bool{s.variants[0].helped, s.variants[1].helped, s.variants[2].helped, samples[0].Uncorrected > 0}
	if want := []bool{false, true, runtime.GOOS == "linux", false}; !slices.Equal(got, want) {
		t.Errorf("helped, and credited: %v, want %v", got, want)
	}
}
