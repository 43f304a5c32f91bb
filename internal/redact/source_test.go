package redact

import (
	"strings"
	"testing"
)

func TestSourceHidesSecretsAndKeepsCode(t *testing.T) {
	for text, want := range map[string]string{
		`password := "hunter2"`:                           `password := "REDACTED"`,
		`var apiKey = []byte("open sesame")`:              `var apiKey = []byte("REDACTED")`,
		`h.Set("Authorization", "Bearer abcdef")`:         `h.Set("Authorization", "Bearer REDACTED")`,
		`open("postgres://me:swordfish@db/shop")`:         `open("postgres://me:REDACTED@db/shop")`,
		"x := 1 // try a8Kq2Zr9Lm4Xw7Tb1Nc5":              "x := 1 // try REDACTED",
		"secret := `first line\r\nsecond line`\r\nnext":   "secret := `REDACTED\nREDACTED`\nnext",
		"token = lexer.next()\nprint(\"unexpected end\")": "",
		"h *= 0x9e3779b97f4a7c15":                         "",
	} {
		if want == "" {
			want = text
		}
		if got := Source(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// A profile knows source by its line numbers.
func FuzzSourceKeepsLines(f *testing.F) {
	f.Add("token := `a\r\nbcd` /* pass=word\n */ \"open")
	f.Fuzz(func(t *testing.T, text string) {
		if got := Source(text); strings.Count(got, "\n") != strings.Count(text, "\n") {
			t.Errorf("%q became %q", text, got)
		}
	})
}
