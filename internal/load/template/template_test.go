package template

import (
	"strings"
	"testing"
)

func TestPlaces(t *testing.T) {
	for text, want := range map[string]string{
		`{"a":{"b":{{counter}}}}`:    `{"a":{"b":7}}`,
		"{{{counter}}}{{ counter }}": "{7}7",
		"{{random -5 -5}}":           "-5",
		"{{counter":                  "",
		"{{}}":                       "",
		"{{random 1}}":               "",
		"{{random -9223372036854775808 9223372036854775807}}": "",
	} {
		parsed, err := Inputs{}.Parse(text, Plain)
		if got := string(parsed.Append(nil, 7)); got != want || (err != nil) != (want == "") {
			t.Errorf("%s: got %q, %v", text, got, err)
		}
	}
}

// FuzzParse checks that filling in leaves no place behind, and adds no line break.
func FuzzParse(f *testing.F) {
	f.Add("a{{uuid}}\n{{random 1 9}}{{counter}}")
	f.Fuzz(func(t *testing.T, text string) {
		parsed, err := Inputs{}.Parse(text, Plain)
		got := string(parsed.Append(nil, 1))
		if err == nil && (strings.Contains(got, "{{counter}}") || strings.Count(got, "\n") > strings.Count(text, "\n")) {
			t.Fatalf("%q became %q", text, got)
		}
	})
}

func TestFillingHoldsOnlyAPiece(t *testing.T) {
	parsed, _ := Inputs{}.Parse(strings.Repeat("x", 10<<20)+"{{counter}}", Plain)
	f, length := parsed.Fill(123), 0
	for f.Len() > 0 {
		length += len(f.Next(1 << 30))
	}
	if length != 10<<20+3 || cap(f.made) > 1<<20 {
		t.Errorf("%d bytes from a buffer of %d", length, cap(f.made))
	}
}
