package redact

import (
	"strings"
	"unicode"
)

// longestPlain is the length of a harmless value, or of one folder in a path.
// Passphrases are made of plain words too, but are longer.
const longestPlain = 16

var (
	suggestiveName = pattern(`(?i)auth($|[^o]|oriz)|token|secret|passw|passphrase|cred(s|ential|$|[^a-z])|cookie|session|signature|signing|bearer|jwt|[cx]srf|` +
		`private|licen[cs]e|(api|access|app|subscription)key|(^|[^a-z])(keys?|pass|pwd|pw|sig|sid|code|otp|pat|pin|salt|pepper|hmac|nonce)($|[^a-z])`)
	credentialName = pattern(`(?i)(token|secret|passw(or)?d|passphrase|authorization|(api|access|private|secret|signing)[_-]?key|[^a-z]pwd|(^|[^a-z])(pass|pw|pin|otp))$`)
	camelCase      = pattern(`([a-z])([A-Z])`)

	placeholder = pattern(`\{\{ *(counter|uuid|random[ \d-]+) *\}\}|\{(port|dir|bin|db)\}`)
	// A number with its unit, or several, as in a date, a rate or an address.
	numbers   = pattern(`^(\d+h)?(\d+m)?[-+:]?\d{1,11}[A-Za-zµ%]{0,3}([-+.,:/T]{1,2}\d{1,9}[A-Za-zµ%]{0,3}){0,6}(/[smh])?$`)
	plainWord = pattern(`^(\p{Lu}?\p{Ll}+(\p{Lu}\p{Ll}+){0,2}|\p{Lu}+|[A-Za-z]{0,4}\d{1,5}[a-z]?)$`)
	port      = pattern(`:\d{1,5}$`)
	pathStart = pattern(`^(\.{0,2}|~|\{dir\})/`)
)

// suggestive reports whether a name hints at a secret, however harmless its value looks.
func suggestive(name string) bool {
	return suggestiveName().MatchString(camelCase().ReplaceAllString(name, "${1}_$2"))
}

// credential reports whether a name says outright that its value is a secret, as
// API_TOKEN does and TOKEN_TYPE does not.
func credential(name string) bool {
	return credentialName().MatchString(camelCase().ReplaceAllString(name, "${1}_$2"))
}

// harmless reports whether a value is numbers, a few short plain words or a path of those.
func harmless(value string) bool {
	isPath := pathStart().MatchString(value)
	value = placeholder().ReplaceAllString(value, "0")
	if isPath {
		for folder := range strings.SplitSeq(strings.TrimPrefix(value, "~"), "/") {
			if !plain(folder) {
				return false
			}
		}
		return true
	}
	return numbers().MatchString(value) && len(value) <= 2*longestPlain || plain(port().ReplaceAllString(value, ""))
}

func plain(text string) bool {
	if len(text) > longestPlain {
		return false
	}
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune("-_.,/", r) }) {
		if !plainWord().MatchString(word) {
			return false
		}
	}
	return true
}

// unusual reports whether a run of letters and digits is too rare in a log to be
// there by chance.
func unusual(word string) bool {
	const shortestMixed, longestNumber, longestWord = 7, 11, 24
	digits := 0
	for _, c := range []byte(word) {
		if '0' <= c && c <= '9' {
			digits++
		}
	}
	switch digits {
	case 0:
		oneCase := word == strings.ToLower(word) || word == strings.ToUpper(word)
		return len(word) > longestWord && oneCase || looksRandom(word)
	case len(word):
		return digits > longestNumber
	}
	return len(word) >= shortestMixed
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
	for _, c := range word {
		digit, letter := unicode.IsDigit(c), unicode.IsLetter(c)
		if unicode.IsUpper(c) {
			upper++
		} else if letter {
			lower++
		}
		if digit && wasLetter || letter && wasDigit {
			seams++
		}
		wasDigit, wasLetter = digit, letter
	}
	return seams >= changes || min(upper, lower) > caseShare*(upper+lower)
}

func alphanumeric(c byte) bool { return '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z' }

// words yields where each run of letters and digits starts and ends. An escape, as
// in a URL or a quoted string, is no part of the word that follows it.
func words(text string) func(yield func(start, end int) bool) {
	return func(yield func(start, end int) bool) {
		for i := 0; i < len(text); {
			start := i
			for i < len(text) && alphanumeric(text[i]) {
				i++
			}
			if i == start {
				i += 1 + escapeLength(text[i:])
			} else if !yield(start, i) {
				return
			}
		}
	}
}

// escapeLength counts the letters and digits of an escape at the start of text.
func escapeLength(text string) int {
	hex := func(from, to int) bool {
		return len(text) >= to && strings.Trim(text[from:to], "0123456789abcdefABCDEF") == ""
	}
	switch {
	case text[0] == '%' && hex(1, 3):
		return 2
	case text[0] != '\\' || len(text) == 1:
	case text[1] == 'u' && hex(2, 6):
		return 5
	case strings.IndexByte(`nrt\`, text[1]) >= 0:
		return 1
	}
	return 0
}

func anyWord(text string, is func(word string) bool) bool {
	for start, end := range words(text) {
		if is(text[start:end]) {
			return true
		}
	}
	return false
}

func maskWords(text string, is func(word string) bool) string {
	var out strings.Builder
	done := 0
	for start, end := range words(text) {
		if is(text[start:end]) {
			out.WriteString(text[done:start] + Mask)
			done = end
		}
	}
	return out.String() + text[done:]
}
