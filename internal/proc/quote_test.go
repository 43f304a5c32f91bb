package proc

import (
	"strings"
	"testing"
)

func TestQuoteStartsAtAHandlersPanic(t *testing.T) {
	const first = "2026/01/02 13:15:18 http: panic serving 127.0.0.1:55752: nil map\n"
	log := "started\n" + first + strings.Repeat("middleware()\n", 2*quotedLines)
	if quoted := Quote(log); !strings.HasPrefix(quoted, first) {
		t.Errorf("got:\n%s", quoted)
	}
	if quoted := Quote(log + "fatal error: out of memory"); quoted != "fatal error: out of memory" {
		t.Errorf("a crash after it gives:\n%s", quoted)
	}
}
