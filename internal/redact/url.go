package redact

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/url"
	"strings"
)

var (
	// A word of a path, which may hold dashes as a UUID does, or an escape.
	pathWord = pattern(`%[0-9A-Fa-f]{2}|[\w+-]+`)
	// Names and IDs such as "report2024".
	numberedName = pattern(`^[A-Za-z]{0,16}\d+$`)
)

// URL returns a URL as it may be saved. It may lack its scheme, or be a bare path.
func URL(text string) string {
	scheme, rest := "", text
	if name, after, ok := strings.Cut(text, "://"); ok && !strings.ContainsAny(name, "/?") {
		scheme, rest = name+"://", after
	}
	end := strings.IndexAny(rest+"/", "/?#")
	if _, err := url.Parse("//" + rest[:end]); err != nil && strings.Contains(rest, "@") {
		// A password with a slash in it has run on into the path.
		at := strings.LastIndexByte(rest, '@')
		remember(rest[:at], true)
		return scheme + Mask + "@" + URL(rest[at+1:])
	}
	path, fragment, hasFragment := strings.Cut(rest[end:], "#")
	path, query, hasQuery := strings.Cut(path, "?")
	shown := scheme + hideUser(rest[:end]) + hidePath(path)
	if hasQuery {
		shown += "?" + hideQuery(query)
	}
	if hasFragment {
		shown += "#" + hideQuery(fragment)
	}
	return maskAlways(shown)
}

func hideUser(authority string) string {
	at := strings.LastIndexByte(authority, '@')
	if at < 0 {
		return authority
	}
	user, password, _ := strings.Cut(authority[:at], ":")
	remember(base64.StdEncoding.EncodeToString([]byte(unescape(user)+":"+unescape(password))), true)
	if password == "" { // a lone user name is often a token
		return hideEscaped(user, true) + authority[at:]
	}
	return Value("", user) + ":" + hideEscaped(password, true) + authority[at:]
}

func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}

// hideEscaped remembers text both as it is sent and as a server reads it.
func hideEscaped(text string, certain bool) string {
	remember(text, certain)
	remember(unescape(text), certain)
	remember(unescape(strings.ReplaceAll(text, "+", " ")), certain)
	return Mask
}

func hidePath(path string) string {
	previous := ""
	return pathWord().ReplaceAllStringFunc(path, func(word string) string {
		name := previous
		previous = word
		switch {
		case strings.HasPrefix(word, Mask):
		case looksRandom(word) && (anyWord(word, unusual) || !anyWord(word, isName)):
			return hideID(word)
		case anyWord(word, func(part string) bool { return unusual(part) && !numberedName().MatchString(part) }),
			anyWord(word, unusual) && (suggestive(name) || strings.Contains(strings.ToLower(name), "hook")):
			return hideEscaped(word, false)
		}
		return word
	})
}

func isName(word string) bool { return len(word) > 3 && !strings.ContainsAny(word, "0123456789") }

// hideID keeps two URLs apart, since the word may be only an ID. Two bytes of a
// hash give no long token away.
func hideID(word string) string {
	sum := sha256.Sum256([]byte(word))
	return fmt.Sprintf("%s-%x", hideEscaped(word, false), sum[:2])
}

func hideQuery(query string) string {
	pairs := strings.Split(query, "&")
	for i, pair := range pairs {
		name, value, assigns := strings.Cut(pair, "=")
		if !assigns || anyWord(name, unusual) {
			name, value = "", pair
		}
		label := pair[:len(pair)-len(value)]
		switch {
		case value == "", strings.HasPrefix(value, Mask), !suggestive(name) && harmless(unescape(value)):
		case !suggestive(name) && looksRandom(value):
			pairs[i] = label + hideID(value)
		default:
			pairs[i] = label + hideEscaped(value, credential(name))
		}
	}
	return strings.Join(pairs, "&")
}
