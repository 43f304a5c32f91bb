// Package redact keeps secrets out of saved runs, logs and reports. Of what a user
// gives, it shows only what is known to be harmless. It remembers the rest, so as
// to hide that again where a child or a server repeats it.
package redact

import (
	"encoding/base64"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Mask stands where a value was hidden. It needs no quoting in a shell or URL.
const Mask = "REDACTED"

// pattern compiles on first use, to keep start-up short.
func pattern(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

// Value returns the value of a variable, flag or parameter as it may be saved.
func Value(name, value string) string {
	if value == "" || !suggestive(name) && harmless(value) {
		return maskAlways(value)
	}
	remember(value, credential(name))
	return Mask
}

// Hide is for a text that is never shown, such as a body or a command.
func Hide(text string) string {
	remember(text, false)
	return Mask
}

// Secret is for a value that is hidden wherever it is repeated, even if it is a plain word.
func Secret(value string) { remember(value, true) }

// Header returns a header's value as it may be saved.
func Header(name, value string) string {
	switch strings.ToLower(strings.TrimSpace(name)) {
	case "accept", "accept-charset", "accept-encoding", "accept-language", "cache-control", "connection",
		"content-encoding", "content-length", "content-type", "expect", "host", "if-modified-since",
		"if-none-match", "origin", "pragma", "range", "te", "transfer-encoding", "user-agent":
		return maskAlways(value)
	}
	if encoded, ok := strings.CutPrefix(value, "Basic "); ok {
		pair, _ := base64.StdEncoding.DecodeString(encoded) // what does not decode holds no password
		_, password, _ := strings.Cut(string(pair), ":")
		remember(password, true)
	}
	remember(value, credential(name))
	return Mask
}

// Settings returns a variant's variables, build flags and, after "--", arguments
// as they may be saved.
func Settings(words []string) []string {
	end := slices.Index(words, "--")
	if end < 0 {
		return namedValues(words, goSetting)
	}
	return slices.Concat(namedValues(words[:end], goSetting), words[end:end+1], Args(words[end+1:]))
}

// Args returns a program's arguments as they may be saved.
func Args(words []string) []string {
	return namedValues(words, func(name, _ string) bool { return strings.HasPrefix(strings.TrimLeft(name, "-"), "test.") })
}

var nameShape = pattern(`^-{0,2}[A-Za-z_][\w.-]{0,63}$`)

// namedValues takes a word that has no name of its own for the value of the word before it.
func namedValues(words []string, known func(name, value string) bool) []string {
	shown := make([]string, len(words))
	before := ""
	for i, word := range words {
		name, value, assigns := strings.Cut(word, "=")
		named := nameShape().MatchString(name) && !anyWord(name, unusual) && !strings.HasPrefix(value, "=")
		switch {
		case !credential(before) && assigns && known(name, value):
			shown[i] = maskAlways(word)
		case credential(before), !named, !assigns && word[0] != '-':
			shown[i] = Value(before, word)
		case assigns:
			shown[i] = name + "=" + Value(name, value)
		default:
			shown[i] = maskAlways(word)
		}
		if before = ""; named && !assigns {
			before = word
		}
	}
	return shown
}

// goSetting reports whether a variable or build flag is Go's own, and has no room for a secret.
func goSetting(name, value string) bool {
	switch strings.Replace(name, "--", "-", 1) {
	case "GOGC", "GOMEMLIMIT", "GOMAXPROCS", "GODEBUG", "GOTRACEBACK", "GORACE", "GOEXPERIMENT", "GOFIPS140",
		"GOOS", "GOARCH", "GO386", "GOAMD64", "GOARM", "GOARM64", "GOPPC64", "GORISCV64", "CGO_ENABLED",
		"GOTOOLCHAIN", "GOROOT", "GOPATH", "GOCACHE", "GOMODCACHE", "GOWORK", "GO111MODULE",
		"-asmflags", "-gcflags", "-buildmode", "-coverpkg", "-modfile", "-overlay", "-pgo", "-pkgdir", "-tags":
		return true
	case "-ldflags":
		return !strings.Contains(value, "-X") && !strings.Contains(value, "-ext")
	case "GOFLAGS", "CGO_CFLAGS", "CGO_CXXFLAGS", "CGO_LDFLAGS":
		words := strings.Fields(value)
		return !strings.Contains(value, "-X") && !strings.Contains(value, "-D") && slices.Equal(Settings(words), words)
	}
	return false
}
