package httpbench

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/twinlap/twinlap/internal/load"
	"github.com/twinlap/twinlap/internal/redact"
)

// quotedLines holds the top of a stack trace, or the end of a log.
const quotedLines = 20

// traces match the first line of a crash, and of a panic that net/http survived.
var traces = sync.OnceValue(func() []*regexp.Regexp {
	return []*regexp.Regexp{regexp.MustCompile(`(?m)^(panic|fatal error): `), regexp.MustCompile(`(?m)^.*http: panic serving `)}
})

// secrets knows the credentials that a case's servers were given or gave out,
// and keeps them out of what is quoted from those servers.
type secrets struct {
	mu    sync.Mutex
	known redact.Secrets
}

func newSecrets(spec Spec, variants []*variant) *secrets {
	s := new(secrets)
	env, args := slices.Concat(os.Environ(), spec.Server.Env), slices.Clone(spec.Server.Args)
	requests := slices.Clone(spec.Bystander)
	for _, v := range variants {
		env, args = append(env, v.Env...), append(append(args, v.Args...), v.Debug)
		if v.side != nil {
			env, args = append(env, v.side.Env...), append(args, v.side.Args...)
		}
		// A long list is read as far as a reader would look for its credentials.
		const listed = 1000
		requests = append(requests, v.Targets[:min(listed, len(v.Targets))]...)
	}
	headers := slices.Clone(spec.Load.Headers)
	for _, t := range requests {
		args, headers = append(args, t.URL), append(headers, t.Headers...)
	}
	s.known.Given(env, args)
	for _, h := range headers {
		s.addHeader(h)
	}
	return s
}

// addHeader remembers the parts of a header that a server might log.
func (s *secrets) addHeader(h load.Header) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.known.Header(h.Name, h.Value) == h.Value {
		return
	}
	for part := range strings.FieldsFuncSeq(h.Value, func(r rune) bool { return strings.ContainsRune(" ;=,", r) }) {
		if len(part) >= redact.MinToken {
			s.known.Add(part)
		}
	}
}

// scrub hides what is known to be a credential.
func (s *secrets) scrub(text string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.known.Scrub(text)
}

// quote picks the telling lines of a child's output, and also hides whatever
// in them is labelled as a credential.
func (s *secrets) quote(output string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	output = s.known.Output(output)
	for _, trace := range traces() {
		if at := trace.FindStringIndex(output); at != nil {
			lines := strings.Split(output[at[0]:], "\n")
			return strings.Join(lines[:min(len(lines), quotedLines)], "\n")
		}
	}
	lines := strings.Split(output, "\n")
	return strings.Join(lines[max(0, len(lines)-quotedLines):], "\n")
}
