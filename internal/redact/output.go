package redact

import (
	"slices"
	"strings"
)

// MinToken tells a credential from a word such as "failed" or "Bearer".
const MinToken = 8

// labelled is a name, a colon and a long word, as in a header, JSON or plain prose.
var labelled = pattern(`([\w-]+)"?:[ \t]*\[?"?(?:(?i:bearer|basic|token) )?([^\s"\],]+)`)

// Given remembers the credentials in a child's environment and arguments.
func (s *Secrets) Given(env, args []string) {
	for _, pair := range env {
		name, value, _ := strings.Cut(pair, "=")
		if Sensitive(name) && !strings.HasSuffix(name, "PWD") || name == "MYSQL_PWD" {
			s.Add(value)
		}
		s.Text(value)
	}
	s.Text(strings.Join(args, " "))
}

// Output returns what a child printed, without the remembered values and
// without anything that the text itself labels as a credential. It changes
// nothing in s, so calls may overlap.
func (s *Secrets) Output(output string) string {
	known := Secrets{slices.Clone(s.values)}
	for rest := output; ; {
		m := labelled().FindStringSubmatchIndex(rest)
		if m == nil {
			break
		}
		if name, value := rest[m[2]:m[3]], rest[m[4]:m[5]]; Sensitive(name) && len(value) >= MinToken {
			known.Add(value)
		}
		rest = rest[m[3]:] // the value may be the next name
	}
	return known.Scrub(known.Text(output))
}
