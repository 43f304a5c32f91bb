package proc

import (
	"testing"
	"time"
)

func TestUndisturbed(t *testing.T) {
	const us, ms = time.Microsecond, time.Millisecond
	type threads = []ThreadTime
	for _, tt := range []struct {
		name            string
		wall, cpu, want time.Duration
		threads         threads
	}{
		{"alone", 2 * ms, 2 * ms, 2 * ms, threads{{Ran: 2 * ms}}},
		{"beside a hog", 2 * ms, ms, ms, threads{{Ran: ms, Queued: ms}}},
		{"the host took the CPU", 2 * ms, ms, ms, threads{{Ran: ms}}},
		{"two threads on two cores", 2 * ms, 4 * ms, 2 * ms, threads{{Ran: 2 * ms}, {Ran: 2 * ms}}},
		{"two threads on one core", 2 * ms, 2 * ms, ms, threads{{Ran: ms, Queued: ms}, {Ran: ms, Queued: ms}}},
		{"two threads in turn", 2 * ms, 2 * ms, 2 * ms, threads{{Ran: ms}, {Ran: ms}}},
		{"an idle thread queued", 2 * ms, 2 * ms, 2 * ms, threads{{Ran: ms}, {Ran: ms}, {Ran: us, Queued: 2 * ms}}},
		{"more threads than cores", 2 * ms, 4 * ms, 2 * ms, threads{{Ran: ms, Queued: ms}, {Ran: ms, Queued: ms}, {Ran: ms, Queued: ms}, {Ran: ms, Queued: ms}}},
		{"no scheduler statistics", 2 * ms, 3 * ms, 2 * ms, nil},
	} {
		if got := Undisturbed(tt.wall, tt.cpu, tt.threads, 2); got != tt.want {
			t.Errorf("%s: %v, want %v", tt.name, got, tt.want)
		}
	}
}
