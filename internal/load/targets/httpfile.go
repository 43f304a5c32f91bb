package targets

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

var (
	definition = pattern(`^@([^\s=]+)\s*=\s*(.*)$`)
	// A comment that tells the editor something. With an equals sign it is a variable, commented out.
	directive = pattern(`^(?:#+|//+)\s*@([\w-]+)(\s+[^\s=]|$)`)
	// Scripts before and after a request, assertions, and files for the response.
	script      = pattern(`^([<>]\s*\{%|>\s+\S+\.\w+$|>>!?\s|\?\?\s)`)
	httpVersion = pattern(`(?i)\s+HTTP/([\d.]+)( \(Prior Knowledge\))?$`)
	lineComment = pattern(`\s+(#|//).*`)
	methodWord  = pattern(`^([A-Za-z-]+)\s+`)
	inclusion   = pattern(`^<(@\w*)?\s+(.+)$`)
	strayHeader = pattern(`^(?i:content-type|authorization|accept|cookie):`)
	formSpace   = pattern(`\s*([=&])\s*`)
	bareSpace   = pattern(`\{\{[^{}]*\}\}| `)
)

// idleDirectives change nothing in what is sent, or ask for what twinlap does anyway.
var idleDirectives = []string{"name", "title", "description", "prompt", "no-redirect", "no-cookie-jar", "no-log"}

// httpFile is a file of VS Code's REST Client, or of JetBrains' HTTP Client.
type httpFile struct {
	*reader
	// definitions holds each variable's values, in the order of their lines.
	definitions map[string][]word
}

func isSeparator(line string) bool { return strings.HasPrefix(line, "###") }

func (r *reader) readHTTPFile(text string) error {
	f := httpFile{r, map[string][]word{}}
	requests, err := f.split(text)
	for _, lines := range requests {
		if err == nil && len(lines) > 0 {
			err = f.request(lines)
		}
	}
	return err
}

// split takes out comments and variables, and returns the other lines of each request.
func (f httpFile) split(text string) ([][]word, error) {
	requests := [][]word{nil}
	f.at = 0
	for whole := range strings.SplitSeq(text, "\n") {
		f.at++
		line, last := strings.TrimSpace(whole), &requests[len(requests)-1]
		switch {
		case isSeparator(line):
			requests = append(requests, nil)
		case line == "":
			if len(*last) > 0 {
				*last = append(*last, word{"", f.at})
			}
		case isBlankOrComment(line):
			if m := directive().FindStringSubmatch(line); m != nil && len(*last) == 0 && !slices.Contains(idleDirectives, strings.ToLower(m[1])) {
				return nil, fmt.Errorf("@%.40s is not supported: remove it", m[1])
			}
		case definition().MatchString(line):
			m := definition().FindStringSubmatch(line)
			f.definitions[m[1]] = append(f.definitions[m[1]], word{m[2], f.at})
		case script().MatchString(line), len(*last) == 0 && line[0] == '<':
			return nil, errors.New("scripts, assertions and saved responses are not supported: remove this; to check a response or use it in the next request, write a --journey")
		case strings.HasPrefix(line, "<> "): // JetBrains' link to an earlier response
		default:
			*last = append(*last, word{whole, f.at})
		}
	}
	return requests, nil
}

func (f httpFile) request(lines []word) error {
	first := lines[0].line
	t, rest, err := f.requestLine(lines)
	for ; err == nil && len(rest) > 0 && rest[0].text != ""; rest = rest[1:] {
		err = f.header(&t, rest[0])
	}
	if err == nil {
		t.Body, err = f.body(&t, rest)
	}
	if err != nil {
		return err
	}
	if host := t.header("Host"); host != "" && strings.HasPrefix(t.URL, "/") {
		if t.URL = host + t.URL; strings.HasSuffix(host, ":443") || strings.HasSuffix(host, ":8443") { // as the editors guess
			t.URL = "https://" + t.URL
		}
	}
	f.at = first
	return f.addCopied(t)
}

// requestLine reads "METHOD URL VERSION", of which only the URL is needed, and the lines that go on with the URL.
func (f httpFile) requestLine(lines []word) (t Target, rest []word, err error) {
	text := ""
	for rest = lines; len(rest) > 0; rest = rest[1:] {
		piece := lineComment().ReplaceAllString(strings.TrimSpace(rest[0].text), "")
		if text != "" && (piece == "" || !strings.ContainsAny(piece[:1], "?&/") && !strings.HasSuffix(text, "&") && !strings.HasSuffix(text, "?") || strings.Contains(piece, ": ")) {
			break
		}
		filled, err := f.fill(word{piece, rest[0].line})
		if err != nil {
			return t, nil, err
		}
		text += filled
	}
	f.at, t.Method = lines[0].line, "GET"
	if m := methodWord().FindStringSubmatch(text); m != nil {
		t.Method, text = m[1], text[len(m[0]):]
	}
	version, priorKnowledge := "1", false
	if m := httpVersion().FindStringSubmatch(text); m != nil {
		text, version, priorKnowledge = strings.TrimSuffix(text, m[0]), m[1], m[2] != ""
	}
	t.URL = encodeSpaces(strings.TrimSpace(text))
	u, _ := ParseURL(t.URL) // addCopied refuses a bad one
	switch {
	case strings.EqualFold(t.Method, "curl"):
		return t, nil, errors.New("a file has one format: put curl commands in a file of their own")
	case slices.Contains([]string{"GRPC", "WEBSOCKET", "WS", "GRAPHQL", "SSE"}, t.Method):
		return t, nil, fmt.Errorf("%s requests are not supported here: write the HTTP request itself, or for gRPC use --grpc", t.Method)
	case strings.TrimSpace(t.URL) == "" || !isURL(t.URL) || !commonMethod(t.Method) && t.Method != strings.ToUpper(t.Method):
		return t, nil, errors.New("expected 'METHOD URL', '@name = value' or a comment after #")
	case version[0] != '1' && version[0] != '2':
		return t, nil, errors.New("only HTTP/1.1 and HTTP/2 are supported: leave out the version")
	case version[0] == '2' && !u.TLS && !priorKnowledge && !f.source.HTTP2:
		return t, nil, errUpgrade
	}
	return t, rest, f.askHTTP2(version[0] == '2')
}

// encodeSpaces leaves alone those inside a template's braces.
func encodeSpaces(text string) string {
	return bareSpace().ReplaceAllStringFunc(text, func(match string) string {
		if match == " " {
			return "%20"
		}
		return match
	})
}

var errNoSeparator = errors.New("a new request needs a line of ### before it")

func (f httpFile) header(t *Target, line word) error {
	text, err := f.fill(line)
	if err != nil {
		return err
	}
	h, err := ParseHeader(text)
	scheme, credentials, _ := strings.Cut(strings.Join(strings.Fields(h.Value), " "), " ")
	switch {
	case isRequestLine(text), isWebURL(strings.TrimSpace(text)):
		return errNoSeparator
	case err != nil:
		return fmt.Errorf("%w; a body needs a blank line before it", err)
	case h.is("X-Request-Type") && strings.EqualFold(h.Value, "GraphQL"):
		return errors.New(`the editor's GraphQL form is not supported: write the body as {"query": "…"}`)
	case h.is("Transfer-Encoding"):
		return errors.New("bodies are sent with a Content-Length: remove Transfer-Encoding")
	case !h.is("Authorization"):
	case strings.EqualFold(scheme, "Basic") && strings.Contains(credentials, " "):
		h.Value = BasicAuth(strings.Replace(credentials, " ", ":", 1))
	case strings.EqualFold(scheme, "Basic") && strings.Contains(credentials, ":"):
		h.Value = BasicAuth(credentials)
	case slices.Contains([]string{"digest", "aws", "cognito", "ntlm", "negotiate"}, strings.ToLower(scheme)) && strings.Contains(credentials, " ") && !strings.Contains(credentials, `="`):
		return fmt.Errorf("signing in by %s is not supported: give the finished header", scheme)
	}
	t.Headers = append(t.Headers, h)
	return nil
}

// body joins the lines as the editors do for the request's Content-Type.
func (f httpFile) body(t *Target, lines []word) (body []byte, err error) {
	for len(lines) > 0 && lines[0].text == "" {
		lines = lines[1:]
	}
	for len(lines) > 0 && lines[len(lines)-1].text == "" {
		lines = lines[:len(lines)-1]
	}
	isForm, isMultipart, lineEnd := t.hasType(formType), t.hasType("multipart/"), "\n"
	if isMultipart {
		lineEnd = "\r\n"
	}
	for i, line := range lines {
		trimmed, isLast := strings.TrimSpace(line.text), i == len(lines)-1
		if f.at = line.line; isLast || isMultipart && strings.HasPrefix(trimmed, "--") {
			line.text = strings.TrimRight(line.text, " \t")
		}
		var piece []byte
		switch m := inclusion().FindStringSubmatch(trimmed); {
		case isRequestLine(trimmed) && !isMultipart:
			return nil, errNoSeparator
		case i == 0 && strayHeader().MatchString(trimmed):
			return nil, errors.New("this header would be sent as the body: remove the blank line above it")
		case i == 0 && trimmed[0] == '@':
			return nil, errors.New("in a .http file, a body's file is written as '< file'")
		case m != nil:
			piece, err = f.include(m[2], m[1], line.line)
		case isForm:
			piece, err = f.formLine(body, word{formSpace().ReplaceAllString(trimmed, "$1"), line.line})
		default:
			var text string
			text, err = f.fill(line)
			piece = []byte(text)
		}
		if err != nil {
			return nil, err
		}
		body = append(body, piece...)
		if !isForm && (!isLast || isMultipart || t.hasType("application/x-ndjson")) {
			body = append(body, lineEnd...)
		}
	}
	return body, nil
}

// formLine is the next piece of a form, which may be spread over lines.
func (f httpFile) formLine(before []byte, line word) ([]byte, error) {
	if len(before) > 0 && before[len(before)-1] != '&' && line.text != "" && line.text[0] != '&' {
		return nil, errors.New("the lines of a form need & between them")
	}
	text, err := f.fill(line)
	return []byte(escapeWide(encodeSpaces(text))), err
}

// include reads the file of "< path". With the mark of "<@ path", its variables are filled in.
func (f httpFile) include(path, mark string, line int) ([]byte, error) {
	path, err := f.fill(word{path, line})
	if err != nil {
		return nil, err
	}
	data, err := f.file(path, f.source.Dir, "")
	if err = cmp.Or(err, f.hold(len(data), path)); err != nil || mark == "" {
		return data, err
	}
	if mark != "@" && !strings.EqualFold(mark, "@utf8") {
		return nil, errors.New("only UTF-8 is read: save the file so, and write '<@ file'")
	}
	text, err := f.fill(word{string(data), line})
	return []byte(text), err
}
