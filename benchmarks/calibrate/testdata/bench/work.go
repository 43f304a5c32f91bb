// Package bench holds the workloads of the calibration. An op repeats one unit
// of work, so more repetitions are a known share of more work.
package bench

import (
	"strconv"
	"strings"
	"time"
	"unicode"
)

type user struct {
	id   int
	name string
}

// repeat is how many units make an op, on this side.
func repeat(units int) int { return units + units*extraPercent/100 }

// newUser allocates exactly twice.
//
//go:noinline
func newUser(id int) *user {
	var buf [48]byte
	name := strconv.AppendInt(append(buf[:0], "a-user-with-a-long-name-"...), int64(id), 10)
	return &user{id, string(name)}
}

// mix is arithmetic in which each step waits for the one before.
//
//go:noinline
func mix(x uint64, steps int) uint64 {
	for range steps {
		x ^= x >> 29
		x = x*0x9e3779b97f4a7c15 + 1
	}
	return x
}

// allocate makes 200 allocations, before any extra.
func allocate() (sum int) {
	for range repeat(100) {
		sum += len(newUser(123456).name)
	}
	for range extraAllocs {
		kept = new([2]*int)
	}
	return sum
}

var kept *[2]*int

// request is as large as what a router makes for each request.
type request struct {
	parent *request
	path   string
	values [36]*int
	params []string
}

//go:noinline
func newRequest(parent *request, id uint64) *request {
	r := &request{parent: parent, path: "/users", params: make([]string, 2)}
	r.params[mix(id, churnSteps)%2] = r.path
	return r
}

// churnSteps of arithmetic hold churn to about 2 GB a second.
const churnSteps = 20

var lastRequest *request

// churn does little but allocate, so that the collector runs every other millisecond.
func churn() {
	for i := range repeat(100) {
		lastRequest = newRequest(nil, uint64(i))
	}
}

func compute(x uint64) uint64 {
	for range repeat(100) {
		x = mix(x, 50)
	}
	return x
}

func lookUp(index map[string]int, keys []string) (sum int) {
	for range repeat(100) {
		for _, key := range keys {
			sum += index[key]
		}
	}
	return sum
}

// scan makes a short call for each character, so its time depends on where the
// linker puts two functions of the standard library.
func scan() (sum int) {
	for range repeat(100) {
		sum += strings.IndexFunc("a line of plain text, which has no control character in it", unicode.IsControl)
	}
	return sum
}

func sleep(x uint64) uint64 {
	for range repeat(10) {
		time.Sleep(200 * time.Microsecond)
		x = mix(x, 100_000)
	}
	return x
}
