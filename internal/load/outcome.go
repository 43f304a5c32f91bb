package load

import (
	"errors"
	"io"
	"net"
	"strconv"
	"time"

	"github.com/twinlap/twinlap/internal/load/h2"
	"github.com/twinlap/twinlap/internal/load/http1"
	"github.com/twinlap/twinlap/internal/load/media"
	"github.com/twinlap/twinlap/internal/load/transport"
)

// The classes of Tally.Errors.
const (
	classTimeout     = "timeout"
	classRefused     = "connection refused"
	classReset       = "connection reset"
	classClosed      = "connection closed"
	classUnreachable = "unreachable"
	classTLS         = "tls"
	classMalformed   = "malformed response"
	classStream      = "stream reset"
	classFiles       = "client out of files"
	classPorts       = "client out of ports"
	classOther       = "other"
)

var errTimeout = errors.New("no complete response within the timeout")

func classify(err error) string {
	var op *net.OpError
	switch {
	case errors.Is(err, errTimeout):
		return classTimeout
	case errors.Is(err, transport.ErrHandshake), errors.As(err, &op) && (op.Op == "remote error" || op.Op == "local error"):
		return classTLS
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return classClosed
	case errors.Is(err, http1.ErrMalformed), errors.Is(err, h2.ErrProtocol):
		return classMalformed
	case errors.Is(err, h2.ErrReset), errors.Is(err, h2.ErrUnprocessed):
		return classStream
	}
	return classifySystem(err)
}

func closedByServer(err error) bool {
	class := classify(err)
	return class == classClosed || class == classReset
}

// answer counts a complete response.
func (w *worker) answer(f *flight, status int) {
	p := w.program
	if w.now-f.sent > int64(p.Timeout) { // it beat the look for time-outs, but not the clock
		w.fail(f, errTimeout)
		return
	}
	if status != w.status {
		w.flushStatus()
		w.status = status
	}
	w.statusRun++
	if w.types != nil {
		w.typeCounts[f.mediaType]++
	}
	switch {
	case !p.okStatus[status]:
		if w.log != nil {
			w.logLine(f, status, "unexpected status "+strconv.Itoa(status))
		}
		w.finish(f, false, false)
	case p.okBody != nil && !p.okBody.Match(f.body):
		w.tally.BodyMismatches++
		w.logLine(f, status, "unexpected body")
		w.finish(f, false, false)
	default:
		w.logLine(f, status, "")
		w.finish(f, true, true)
	}
}

// fail counts a request that got no complete response.
func (w *worker) fail(f *flight, err error) {
	class := classify(err)
	failure := Failure{Count: 1}
	if _, seen := w.tally.Errors[class]; !seen {
		if failure.Example = err.Error(); class == classClosed {
			failure.Example = "the server closed the connection before the response was complete"
		}
	}
	w.tally.addFailure(class, failure)
	w.logLine(f, 0, class)
	w.finish(f, false, class == classTimeout)
}

// finish does the counting that every outcome shares. A sampled request goes
// into Latency; any other is timed apart, so that quick errors cannot flatter it.
func (w *worker) finish(f *flight, ok, sampled bool) {
	t, latency := w.tally, time.Duration(w.now-f.due)
	t.add(f.bodyBytes, latency, ok, sampled)
	if !sampled {
		t.FailureLatency.Record(latency)
	}
	if f.request.group >= 0 {
		t.target(f.request.group).add(f.bodyBytes, latency, ok, sampled)
	}
	if f.body != nil {
		w.spareBodies, f.body = append(w.spareBodies, f.body[:0]), nil
	}
	w.snapshot.Last = time.Duration(w.now - w.job.start)
	w.overhang += max(w.now-w.job.stop, 0)
	w.inFlight--
}

func (w *worker) flushStatus() {
	if w.statusRun > 0 {
		w.tally.addStatus(w.status, w.statusRun)
		w.statusRun = 0
	}
}

func (w *worker) flushTypes() {
	for t, n := range &w.typeCounts {
		if n > 0 {
			w.tally.addContentType(w.types.Name(media.Type(t)), n)
			w.typeCounts[t] = 0
		}
	}
}

func (w *worker) spareBody() (body []byte) {
	if n := len(w.spareBodies); n > 0 {
		body, w.spareBodies = w.spareBodies[n-1], w.spareBodies[:n-1]
	}
	return body
}
