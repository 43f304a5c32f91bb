package redact

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

var (
	webURL = pattern(`(?i)\bhttps?://[^\s'"]+`)
	// A word of a path or query, and the character before it.
	urlWord = pattern(`([^\w+-])([\w+-]+)`)
)

// URL returns a URL without its password, or anything in its path and query that
// looks like a credential. It may lack its scheme, or be a bare path.
func URL(text string) string { return new(Secrets).url(text) }

func (s *Secrets) url(text string) string { return s.tokens(s.Text(text)) }

// tokens hides the words of a URL that give themselves away by their place or shape.
func (s *Secrets) tokens(url string) string {
	scheme, rest := "", url
	if name, after, ok := strings.Cut(url, "://"); ok && !strings.ContainsAny(name, "/?") {
		scheme, rest = name+"://", after
	}
	end := strings.IndexAny(rest+"/", "/?#")
	authority, path := rest[:end], rest[end:]
	// Some services take the key as the user, with a password that means nothing.
	if at := strings.LastIndexByte(authority, '@'); at >= 0 {
		if user, _, _ := strings.Cut(authority[:at], ":"); looksRandom(user) {
			authority = s.hide(user) + authority[len(user):]
		}
	}
	previous := ""
	return scheme + authority + replace(urlWord(), path, func(m []string) string {
		separator, word, name := m[1], m[2], previous
		switch previous = word; {
		case strings.HasPrefix(word, Mask):
		case looksRandom(word):
			// It may be only an ID, so two URLs must still differ. Two bytes of a hash give no long token away.
			sum := sha256.Sum256([]byte(word))
			return fmt.Sprintf("%s%s-%x", separator, s.hide(word), sum[:2])
		case separator == "/" && len(word) >= MinToken && strings.ContainsAny(word, "0123456789") && namesToken(name):
			return separator + s.hide(word)
		}
		return m[0]
	})
}

func namesToken(segment string) bool {
	return Sensitive(segment) || strings.Contains(strings.ToLower(segment), "hook")
}

// looksRandom tells a generated word from one that a person wrote: it is long,
// and keeps changing between letters and digits, or between letter cases.
func looksRandom(word string) bool {
	const shortest, changes, caseShare = 16, 3, 0.3
	if len(word) < shortest {
		return false
	}
	var upper, lower, seams float64
	var wasDigit, wasLetter bool
	for _, c := range []byte(word) {
		digit, letter := '0' <= c && c <= '9', true
		switch {
		case 'A' <= c && c <= 'Z':
			upper++
		case 'a' <= c && c <= 'z':
			lower++
		default:
			letter = false
		}
		if digit && wasLetter || letter && wasDigit {
			seams++
		}
		wasDigit, wasLetter = digit, letter
	}
	return seams >= changes || min(upper, lower) > caseShare*(upper+lower)
}
