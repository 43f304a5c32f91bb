package h2

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
)

type transcript struct{ strings.Builder }

func (t *transcript) Started(id uint32, status int)  { fmt.Fprintln(t, "started", id, status) }
func (t *transcript) Body(id uint32, data []byte)    { fmt.Fprintf(t, "body %d %q\n", id, data) }
func (t *transcript) Finished(id uint32, r Response) { fmt.Fprintln(t, "finished", id, r.GRPC) }
func (t *transcript) Failed(id uint32, _ error)      { fmt.Fprintln(t, "failed", id) }

func frame(kind, flags, stream byte, payload string) string {
	return string([]byte{0, 0, byte(len(payload)), kind, flags, 0, 0, 0, stream}) + payload
}

// play opens streams 1 and 3, the second with a body, and feeds in the server's bytes.
func play(pieces ...[]byte) string {
	var t transcript
	s := NewSession(&t)
	_ = s.Receive([]byte(frame(4, 0, 0, "")))
	s.Open(nil, false)
	s.Open(bytes.NewBufferString("abc"), false)
	for _, piece := range pieces {
		if s.Receive(piece) != nil {
			return t.String() + "error\n"
		}
	}
	s.WriteBodies(defaultFrame)
	s.FinishAnswered(false)
	return t.String()
}

// An interim response, a header in two frames, padded data, trailers, and GOAWAY.
var conversation = frame(1, 4, 1, "\x08\x03103") + frame(1, 0, 1, "") + frame(9, 4, 1, "\x88") + frame(0, 8, 1, "\x02hi\x00\x00") +
	frame(7, 0, 0, "\x00\x00\x00\x01\x00\x00\x00\x00") + frame(1, 5, 1, "\x00\x01a\x01b")

func TestConversation(t *testing.T) {
	want := "started 1 0\nstarted 1 200\nbody 1 \"hi\"\nfailed 3\nfinished 1 OK\n"
	if got := play([]byte(conversation)); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

// FuzzReceive checks that no stream ends twice, and that splitting changes nothing.
func FuzzReceive(f *testing.F) {
	f.Add([]byte(conversation))
	f.Add([]byte(frame(4, 0, 0, "\x00\x04\x00\x00\x00\x01") + frame(8, 0, 3, "\x00\x00\x00\x01") + frame(3, 0, 1, "\x00\x00\x00\x07")))
	f.Fuzz(func(t *testing.T, data []byte) {
		whole := play(data)
		if single := play(slices.Collect(slices.Chunk(data, 1))...); single != whole {
			t.Fatalf("byte by byte:\n%swhole:\n%s", single, whole)
		}
		for _, id := range []string{"1", "3"} {
			if strings.Count("\n"+whole, "\nfinished "+id)+strings.Count("\n"+whole, "\nfailed "+id) > 1 {
				t.Fatal(whole)
			}
		}
	})
}
