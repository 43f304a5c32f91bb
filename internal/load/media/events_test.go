package media

import "testing"

func TestEventsAreCountedHoweverTheyAreCut(t *testing.T) {
	for _, c := range []struct {
		mediaType, body string
		want            int
	}{
		{"text/event-stream", "data: a\ndata: b\n\n: alive\n\nevent: x\r\ndata\r\n\r\nid: 3\n\ndatabase: no\n\ndata:c\r\rdata: unended\n", 3},
		{"application/x-ndjson", "{}\r\n\n{}\n{}", 3},
		{"application/grpc+proto", "\x00\x00\x00\x00\x02\n\n" + "\x00\x00\x00\x00\x00" + "\x01\x00\x00\x00\x01x" + "\x00\x00\x00\x01\x00short", 3},
	} {
		for size := 1; size <= len(c.body); size++ {
			events, got := NewEvents(c.mediaType), 0
			for rest := c.body; rest != ""; rest = rest[min(size, len(rest)):] {
				got += events.Count([]byte(rest[:min(size, len(rest))]))
			}
			if got += events.End(); got != c.want {
				t.Errorf("%s in pieces of %d: got %d, want %d", c.mediaType, size, got, c.want)
			}
		}
	}
}
