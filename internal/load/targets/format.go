package targets

import (
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

// pattern compiles on first use, to keep start-up short.
func pattern(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

var (
	curlStart = pattern(`^(\$\s+)?(?i:curl(\.exe)?)\s`)
	// No line of vegeta's JSON format has this key, or a brace alone.
	harStart = pattern(`^\{\s*("log"|$)`)
	// What a browser's other "Copy as" items give.
	scriptStart = pattern(`^((await )?fetch\(|Invoke-WebRequest|\$session\b)`)
)

// read picks the one format of the whole text.
func (r *reader) read(text string) error {
	first, number := "", 0
	for line := range strings.Lines(text) {
		if number++; !isBlankOrComment(line) {
			first = strings.TrimSpace(line)
			break
		}
	}
	var read func(string) error
	switch {
	case curlStart().MatchString(first):
		read = r.readCurl
	case harStart().MatchString(first):
		return r.readHAR(text)
	case scriptStart().MatchString(first):
		r.at = number
		return errors.New("this is a script: in the browser, choose Copy as cURL")
	case isHTTPFile(r.source.Name, text):
		read = r.readHTTPFile
	default:
		return r.readLines(text)
	}
	// Bodies stand in these formats, and would be sent in the wrong encoding.
	for line := range strings.Lines(text) {
		if r.at++; !utf8.ValidString(line) && !isBlankOrComment(line) {
			return errors.New("the text is not UTF-8: save the file as UTF-8")
		}
	}
	return read(text)
}

func isBlankOrComment(line string) bool {
	line = strings.TrimSpace(line)
	return line == "" || line[0] == '#' || strings.HasPrefix(line, "//")
}

// isHTTPFile tells an editor's .http file from a list of URLs or a vegeta list. A list
// may also be named .http or use ### for comments, but its requests are not separated by ###.
func isHTTPFile(name, text string) bool {
	marked := slices.Contains([]string{".http", ".rest"}, strings.ToLower(filepath.Ext(name)))
	var isList, typed, spaced bool
	requests, onlyURLs := 0, true // requests counts from the last ###
	for line := range strings.Lines(text) {
		switch line = strings.TrimSpace(line); {
		case isSeparator(line):
			marked, requests, typed = true, 0, false
		case isBlankOrComment(line):
			spaced = spaced || line == ""
		case line[0] == '@':
			if requests == 0 && definition().MatchString(line) {
				return true
			}
			isList = isList || !definition().MatchString(line)
		case requests == 0 && strings.HasPrefix(line, `{"`):
			return false
		case strings.ContainsAny(line[:1], "{[<") && (!onlyURLs || !isURL(line)):
			if marked || typed && spaced {
				return true
			}
			requests, onlyURLs = max(requests, 1), false
		case requests == 0 || isRequestLine(line):
			if strings.Contains(line, " HTTP/") {
				return true
			}
			requests++
			isList, typed, spaced, onlyURLs = isList || requests > 1, false, false, onlyURLs && isURL(line)
		default:
			name, _, _ := strings.Cut(line, ":")
			typed, onlyURLs = typed || strings.EqualFold(name, "Content-Type"), onlyURLs && isURL(line)
		}
	}
	return marked && !isList && !onlyURLs
}

// isRequestLine is for a line that might also be a header, or part of a body.
func isRequestLine(line string) bool {
	method, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
	rest = strings.TrimSpace(rest)
	return commonMethod(method) && rest != "" && (strings.HasPrefix(rest, "{{") || isURL(rest))
}
