package targets

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/twinlap/twinlap/internal/redact"
)

// word is one argument of a command or one line of a .http file, and the line on which it begins.
type word struct {
	text string
	line int
}

var (
	// cmdStart matches text whose first command is quoted or continued for cmd.exe.
	cmdStart    = pattern(`^(\s*#.*\n)*[^'\n]*\s*[^'\n]* \^("|[ \t]*\n)`)
	cmdVariable = pattern(`^%[A-Z_]{3,}%`)
	// A continued line that has gained spaces or blank lines, as text from a web page does.
	looseBreak = pattern(`[ \t][\\^][ \t]*\n\s*-`)
	escaped    = pattern(`(?s)\\(.)`)
	// Between double quotes, a backslash escapes only these.
	escapedInQuotes = pattern("\\\\([$`\"\\\\])")
)

// commands splits text into commands and words as bash would, and runs nothing.
func (r *reader) commands(text string, each func([]word) error) (err error) {
	text = looseBreak().ReplaceAllStringFunc(text, func(gap string) string {
		return " " + strings.Repeat(gap[1:2]+"\n", strings.Count(gap, "\n")) + " -"
	})
	if cmdStart().MatchString(text) {
		if text, err = r.fromCmd(text); err != nil {
			return err
		}
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		r.at = 1
		if broken, ok := errors.AsType[syntax.ParseError](err); ok {
			r.at, err = int(broken.Pos.Line()), errors.New(broken.Text)
		}
		return fmt.Errorf("%w; copy the whole command again, as cURL (bash)", err)
	}
	for _, statement := range file.Stmts {
		words, err := r.words(statement)
		if err == nil {
			err = each(words)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) words(statement *syntax.Stmt) (words []word, err error) {
	r.at = int(statement.Pos().Line())
	call, isCall := statement.Cmd.(*syntax.CallExpr)
	if statement.Background {
		return nil, errors.New("a bare & ends the command: put the URL in quotes")
	}
	if !isCall || len(call.Assigns) > 0 || len(statement.Redirs) > 0 || statement.Negated {
		return nil, errors.New("only plain curl commands are read: remove any pipe, redirection, && or assignment")
	}
	for _, arg := range call.Args {
		r.at = int(arg.Pos().Line())
		var text strings.Builder
		if err := r.unquote(&text, arg.Parts, false); err != nil {
			return nil, err
		}
		words = append(words, word{text.String(), r.at})
	}
	return words, nil
}

// unquote writes a word's value to text. Unlike bash, it keeps zero bytes and does not
// expand braces, since they were in the browser's request.
func (r *reader) unquote(text *strings.Builder, parts []syntax.WordPart, quoted bool) (err error) {
	for _, part := range parts {
		value := ""
		switch part := part.(type) {
		case *syntax.Lit:
			if value = escaped().ReplaceAllString(part.Value, "$1"); quoted {
				value = escapedInQuotes().ReplaceAllString(part.Value, "$1")
			}
		case *syntax.SglQuoted:
			if value = part.Value; part.Dollar {
				value, _, err = expand.Format(new(expand.Config), value, nil)
			}
		case *syntax.DblQuoted:
			err = r.unquote(text, part.Parts, true)
		case *syntax.ParamExp:
			if part.Param == nil || !part.Short && part.End().Offset()-part.Pos().Offset() != uint(len("${}"+part.Param.Value)) {
				return errNotRun
			}
			value, err = r.environment(part.Param.Value)
		default:
			return errNotRun
		}
		if err != nil {
			return err
		}
		text.WriteString(value)
	}
	return nil
}

var errNotRun = errors.New("of the shell's expansions, only $NAME is filled in: write the value, or put it in a variable of the environment")

func (r *reader) environment(name string) (string, error) {
	value, set := os.LookupEnv(name)
	if !set {
		return "", fmt.Errorf("$%s is not set: export it, or write its value", redact.Response(name))
	}
	redact.FromEnvironment(name, value)
	return value, r.hold(len(value), "$"+name)
}

// fromCmd rewrites commands for cmd.exe as bash would have them, line for line. Once
// the carets are gone, browsers quote a word as bash does between double quotes.
func (r *reader) fromCmd(text string) (string, error) {
	var out strings.Builder
	r.at = 1
	quoted, escaping := false, false
	for i := 0; i < len(text); i++ {
		c := text[i]
		switch {
		case c == '^' && !quoted && i+1 < len(text):
			i++
			if c = text[i]; c == '\n' {
				out.WriteByte('\\')
			}
		case quoted && strings.HasPrefix(text[i:], `^\^"`), quoted && strings.HasPrefix(text[i:], `""`):
			return "", errors.New("this quoting for cmd.exe is not read: copy the request as cURL (bash)")
		case c == '%' && cmdVariable().MatchString(text[i:]):
			return "", errors.New("cmd.exe's variables are not filled in: write the value")
		case c == '"':
			quoted = !quoted
		case c == '\n':
			quoted = false
		case c == '&' && !quoted && strings.HasPrefix(text[i+1:], "\n"):
			c = ';'
		}
		if c == '\n' {
			r.at++
		}
		if (c == '$' || c == '`') && !escaping {
			out.WriteByte('\\')
		}
		escaping = c == '\\' && !escaping
		out.WriteByte(c)
	}
	return out.String(), nil
}
