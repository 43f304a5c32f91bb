package load

import (
	"container/heap"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/twinlap/twinlap/internal/load/http1"
	"github.com/twinlap/twinlap/internal/load/journey"
)

// user walks one journey after another. A lane paces the start of each as it would a
// request, and the steps then follow as flights like any others.
type user struct {
	w      *worker
	route  *route
	walker *journey.Walker
	// conns has one for each origin. The first has no room while a journey is under way.
	conns []*conn
	// request is the one in flight, and header that of its response.
	request request
	header  http1.Fields
	shared  []Header

	// step is past the last once the journey has ended.
	step int
	// due is when the journey was due, plus its delays so far, which its latency leaves out.
	due, stepDue, wake int64
	// bodyBytes are the journey's, and stepBytes those of the step with its redirects.
	bodyBytes, stepBytes int64
	// ended is set from the end of a request until its connection has settled. By
	// then there is a redirect to follow, a problem, or neither.
	ended    bool
	redirect *journey.Request
	problem  error
}

// addUsers gives each connection of the first lane a user, who owns the same one in the others.
func (w *worker) addUsers() {
	r := w.program.route
	for i := range w.lanes[0].conns {
		u := &user{w: w, route: r, walker: r.NewWalker(r.servers)}
		for n, l := range w.dialled {
			c := l.conns[i]
			c.user, c.reserved, u.conns = u, n > 0, append(u.conns, c)
		}
	}
}

func (u *user) begin(counter, due int64) {
	u.w.tally.Journeys.Sent++
	u.w.inFlight++
	u.conns[0].reserved, u.step, u.due, u.bodyBytes = true, 0, due, 0
	u.shared = u.route.appendShared(u.shared[:0], counter)
	u.walker.Begin(counter, u.shared)
	u.approach(due)
}

// approach goes on to the current step, which is due after its delay.
func (u *user) approach(now int64) {
	if u.step < len(u.route.Steps) {
		if delay := int64(u.route.Steps[u.step].Delay); delay > 0 {
			u.due += delay
			u.sleep(now + delay)
			return
		}
	}
	u.proceed(now)
}

// proceed sends the current step, or after the last makes room for the next journey.
func (u *user) proceed(due int64) {
	if u.step == len(u.route.Steps) {
		u.w.inFlight--
		u.conns[0].reserved = false
		u.conns[0].settle()
		return
	}
	u.stepDue, u.stepBytes = due, 0
	if r, err := u.walker.Request(u.step); err != nil {
		u.giveUp(err)
	} else {
		u.send(r, due)
	}
}

func (u *user) send(r *journey.Request, due int64) {
	if err := u.w.program.compile(&u.request, r.Target, r.URL); err != nil {
		u.giveUp(u.route.Blame(u.step, err))
		return
	}
	u.request.user, u.request.group, u.request.logSuffix = u, -1, u.route.logSuffixes[u.step]
	c := u.conns[u.route.originOf[r.Server]]
	c.launch(&u.request, 0, due)
	c.send()
}

// giveUp fails a step that cannot be sent. The next journey begins from the worker's
// loop: if it too failed at once, nothing else would ever get a turn.
func (u *user) giveUp(problem error) {
	u.endStep(problem, false)
	u.sleep(u.w.now + 1)
}

// keptBytes is how much of the current response is wanted. A sample needs some to
// spare, so that no value is cut before it is hidden.
func (u *user) keptBytes() int {
	if u.step < len(u.route.Steps) && u.route.Steps[u.step].ReadsBody {
		return journey.MaxBody + 1
	}
	return 2 * maxSample
}

// judge reports whether a complete response is as the step expects.
func (u *user) judge(f *flight) bool {
	w := u.w
	r := journey.Response{Status: int(f.status), Header: &u.header, Took: time.Duration(w.now - f.due), Expected: w.program.okStatus[f.status]}
	if u.route.Steps[u.step].ReadsBody {
		body, err := w.decoder.DecodeWhole(f.coding, f.body, journey.MaxBody+1)
		named := u.header.First("Content-Encoding")
		r.Body, r.Undecoded = body, err != nil || f.coding == 0 && named != "" && !strings.EqualFold(named, "identity")
	}
	if u.redirect, u.problem = u.walker.Receive(r); u.problem == nil {
		return true
	}
	kind := "step " + strconv.Itoa(u.step+1)
	if _, have := w.tally.Samples[kind]; !have && len(f.body) > 0 {
		text := u.walker.Hide(string(w.decoder.Decode(f.coding, f.body, 2*maxSample)))
		w.tally.addSample(kind, text[:min(len(text), maxSample)])
	}
	return false
}

var errRequestFailed = errors.New("the request failed")

// requestEnded counts the step, unless a redirect follows. The flight is still on its
// connection, so the next request is left to resume.
func (u *user) requestEnded(f *flight, ok, sampled bool) {
	u.ended, u.stepBytes = true, u.stepBytes+f.bodyBytes
	if !ok && u.problem == nil {
		u.problem = u.route.Blame(u.step, errRequestFailed)
	}
	if u.redirect == nil {
		u.endStep(u.problem, sampled)
	}
	u.problem = nil
}

// endStep counts the step, and the journey if that ends with it.
func (u *user) endStep(problem error, sampled bool) {
	w, ok := u.w, problem == nil
	w.tally.target(u.step).add(u.stepBytes, time.Duration(w.now-u.stepDue), ok, sampled)
	if u.bodyBytes, u.step = u.bodyBytes+u.stepBytes, u.step+1; !ok {
		u.step = len(u.route.Steps)
		w.tally.Journeys.addFailure(problem.Error(), 1)
	}
	if u.step == len(u.route.Steps) {
		w.tally.Journeys.add(u.bodyBytes, time.Duration(w.now-u.due), ok, sampled)
		w.addOverhang()
	}
}

// resume does what follows a request, if one has ended.
func (u *user) resume() {
	if !u.ended {
		return
	}
	next := u.redirect
	if u.ended, u.redirect = false, nil; next != nil {
		u.send(next, u.w.now)
	} else {
		u.approach(u.w.now)
	}
}

// abandon leaves a journey as begun, but neither ok nor failed.
func (u *user) abandon() { u.ended, u.redirect, u.conns[0].reserved = false, nil, false }

func (u *user) sleep(until int64) {
	u.wake = until
	heap.Push(&u.w.sleepers, u)
}

// wakeUsers resumes the users whose delay is over.
func (w *worker) wakeUsers() {
	for now := w.now; w.sleepers.next() <= now; w.clock() {
		u := heap.Pop(&w.sleepers).(*user)
		u.proceed(u.wake)
	}
}

// sleepers is a heap of the users who wait out a delay.
type sleepers []*user

func (s sleepers) next() int64 {
	if len(s) == 0 {
		return never
	}
	return s[0].wake
}

func (s sleepers) Len() int           { return len(s) }
func (s sleepers) Less(i, j int) bool { return s[i].wake < s[j].wake }
func (s sleepers) Swap(i, j int)      { s[i], s[j] = s[j], s[i] }
func (s *sleepers) Push(u any)        { *s = append(*s, u.(*user)) }

func (s *sleepers) Pop() any {
	last := len(*s) - 1
	u := (*s)[last]
	*s = (*s)[:last]
	return u
}
