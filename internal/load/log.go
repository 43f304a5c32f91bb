package load

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"sync"
	"time"

	"github.com/twinlap/twinlap/internal/load/transport"
	"github.com/twinlap/twinlap/internal/redact"
)

// LogPrefix begins every line of a log.
const LogPrefix = `{"attack":`

// logBuffer is how much a worker gathers before it writes.
const logBuffer = 64 << 10

// requestLog writes vegeta's JSON results. Response bodies and headers are left
// out: they may hold credentials.
type requestLog struct {
	// prefix is a line up to its number.
	prefix []byte

	order sync.Mutex
	next  logEntry

	output sync.Mutex
	out    io.Writer
	err    error
}

type logEntry struct {
	seq, timestamp int64
	bytesOut       int
}

func newRequestLog(out io.Writer, name string) *requestLog {
	quoted, _ := json.Marshal(name) // a string always encodes
	return &requestLog{out: out, prefix: fmt.Appendf(nil, `%s%s,"seq":`, LogPrefix, quoted)}
}

// begin numbers a request. "vegeta plot" needs numbers without gaps, and
// timestamps that never fall as they rise.
func (l *requestLog) begin(due int64) logEntry {
	l.order.Lock()
	defer l.order.Unlock()
	l.next.timestamp = max(l.next.timestamp, due)
	entry := l.next
	l.next.seq++
	return entry
}

func logSuffix(t Target) []byte {
	method, _ := json.Marshal(cmp.Or(t.Method, "GET")) // a string always encodes
	url, _ := json.Marshal(redact.URL(t.URL))
	return fmt.Appendf(nil, `","body":null,"method":%s,"url":%s,"headers":null}`+"\n", method, url)
}

// logLine records how a request ended. problem must need no escaping in JSON.
func (w *worker) logLine(f *flight, status int, problem string) {
	if w.log == nil {
		return
	}
	b := strconv.AppendInt(append(w.logLines, w.log.prefix...), f.log.seq, 10)
	b = strconv.AppendInt(append(b, `,"code":`...), int64(status), 10)
	b = transport.Time(f.log.timestamp).UTC().AppendFormat(append(b, `,"timestamp":"`...), time.RFC3339Nano)
	b = strconv.AppendInt(append(b, `","latency":`...), w.now-f.due, 10)
	b = strconv.AppendInt(append(b, `,"bytes_out":`...), int64(f.log.bytesOut), 10)
	b = strconv.AppendInt(append(b, `,"bytes_in":`...), f.bodyBytes, 10)
	b = append(append(b, `,"error":"`...), problem...)
	b = append(b, f.request.logSuffix...)
	if w.logLines = b; len(w.logLines) >= logBuffer {
		w.flushLog()
	}
}

func (w *worker) flushLog() {
	if len(w.logLines) == 0 {
		return
	}
	l := w.log
	l.output.Lock()
	defer l.output.Unlock()
	if l.err == nil {
		_, l.err = l.out.Write(w.logLines)
	}
	w.logLines = w.logLines[:0]
}
