package load

import (
	"errors"
	"io"
	"net"
	"strconv"
	"strings"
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
func (w *worker) answer(f *flight) {
	p, status := w.program, int(f.status)
	if w.now-f.sent > int64(p.Timeout) { // too late, though expire has not run yet
		w.fail(f, errTimeout)
		return
	}
	if f.grpc != 0 && p.okStatus[status] {
		class := "grpc-status " + strconv.Itoa(int(f.grpc))
		w.sample(class, f)
		w.tally.addFailure(class, Failure{Count: 1, Example: f.grpc.String()})
		w.logLine(f, status, class)
		w.finish(f, false, false)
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
	switch u := f.request.user; {
	case u != nil && !u.judge(f):
		w.logLine(f, status, "unexpected response")
		w.finish(f, false, false)
	case u == nil && !p.okStatus[status]:
		w.sampleStatus(f)
		if w.log != nil {
			w.logLine(f, status, "unexpected status "+strconv.Itoa(status))
		}
		w.finish(f, false, false)
	case p.okBody != nil && !p.okBody.Match(w.decoder.Decode(f.coding, f.body, maxChecked)):
		w.sampleStatus(f)
		w.tally.BodyMismatches++
		w.logLine(f, status, "unexpected body")
		w.finish(f, false, false)
	default:
		if f.cut {
			w.tally.CutUploads++
		}
		w.logLine(f, status, "")
		w.finish(f, true, true)
	}
}

// keeps reports whether more of f's body is wanted.
func (w *worker) keeps(f *flight) bool {
	if u := f.request.user; u != nil {
		return len(f.body) < u.keptBytes()
	}
	p := w.program
	return (p.okBody != nil || !p.okStatus[f.status] && !w.sampled[f.status]) && len(f.body) < p.keptBytes
}

func (w *worker) sampleStatus(f *flight) {
	if !w.sampled[f.status] {
		w.sampled[f.status] = true
		w.sample("status "+strconv.Itoa(int(f.status)), f)
	}
}

func (w *worker) sample(kind string, f *flight) {
	if _, have := w.tally.Samples[kind]; !have && len(f.body) > 0 {
		w.tally.addSample(kind, string(w.decoder.Decode(f.coding, f.body, maxSample)))
	}
}

// fail counts a request that got no complete response.
func (w *worker) fail(f *flight, err error) {
	class := classify(err)
	failure := Failure{Count: 1}
	if _, seen := w.tally.Errors[class]; !seen {
		failure.Example = w.describe(class, err)
	}
	w.tally.addFailure(class, failure)
	w.logLine(f, 0, class)
	w.finish(f, false, class == classTimeout)
}

func (w *worker) describe(class string, err error) string {
	switch text := err.Error(); {
	case class == classClosed:
		return "the server closed the connection before the response was complete"
	case class != classTLS || w.program.TLS.Insecure:
		return text
	case strings.Contains(text, "protocol version"), strings.Contains(text, "handshake failure"), strings.Contains(text, "insufficient security"):
		return text + "; the server may have only old ciphers (RSA key exchange, 3DES) or TLS before 1.2, which -k accepts, or may want --cert"
	default:
		return text
	}
}

// finish does the counting that every outcome shares. A sampled request goes
// into Latency; any other is timed apart, so that quick errors cannot flatter it.
func (w *worker) finish(f *flight, ok, sampled bool) {
	t, latency := w.tally, time.Duration(w.now-f.due)
	if f.events != nil && ok {
		latency = w.endStream(f)
	}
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
	if w.inFlight--; f.request.user != nil {
		f.request.user.requestEnded(f, ok, sampled)
	} else {
		w.addOverhang()
	}
}

// addOverhang notes how long after the end of sending a request or journey ended, for Timing.Loaded.
func (w *worker) addOverhang() { w.overhang += max(w.now-w.job.stop, 0) }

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
