package provision

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/twinlap/twinlap/internal/proc"
	"github.com/twinlap/twinlap/internal/redact"
)

// placeholder also matches a shell's own ${name}, so that it can be left alone.
var placeholder = regexp.MustCompile(`\$?\{[a-z]+\}`)

// FillShell is Fill for a line that a shell will read. An address or a path may hold
// characters such as & and spaces, so each is quoted to suit the place where it stands.
func (l *Lease) FillShell(line string) string {
	var filled strings.Builder
	done := 0
	for _, at := range placeholder.FindAllStringIndex(line, -1) {
		if name := line[at[0]:at[1]]; name[0] != '$' && l.Fill.Replace(name) != name {
			filled.WriteString(line[done:at[0]] + quoteAfter(line[:at[0]], l.Fill.Replace(name)))
			done = at[1]
		}
	}
	return filled.String() + line[done:]
}

// Shell returns the command for a line, with args after it.
func (l *Lease) Shell(line string, args ...string) *exec.Cmd {
	line = l.FillShell(line)
	for _, arg := range args {
		line += " " + quoteAfter("", l.Fill.Replace(arg))
	}
	return proc.Shell(line)
}

// quoteAfter quotes text so that a shell reads it literally after start, which may end inside quotes.
func quoteAfter(start, text string) string {
	if runtime.GOOS == "windows" {
		if strings.Count(start, `"`)%2 == 1 {
			return text
		}
		return `"` + text + `"`
	}
	quote := openQuote(start)
	return quote + shellquote.Join(text) + quote
}

// openQuote is the quotation mark that is open at the end of a line, if any.
func openQuote(line string) string {
	open := []string{""} // one for each level of brackets, as in "$(psql {db})"
	for i := 0; i < len(line); i++ {
		quote, c := &open[len(open)-1], line[i:i+1]
		switch {
		case c == *quote:
			*quote = ""
		case *quote == "'":
		case c == `\`:
			i++
		case *quote == "" && (c == "'" || c == `"`):
			*quote = c
		case c == "(" && (*quote == "" || line[i-1] == '$'):
			open = append(open, "")
		case c == ")" && *quote == "" && len(open) > 1:
			open = open[:len(open)-1]
		}
	}
	return open[len(open)-1]
}

// run runs the command that a flag gives, with what the lease holds.
func (l *Lease) run(ctx context.Context, flag, line, dir string, env []string) error {
	cmd := l.Shell(line)
	cmd.Dir = dir
	if env == nil {
		env = cmd.Environ()
	}
	cmd.Env = slices.Concat(env, l.Env)
	for i, pair := range env { // a variant's settings may hold placeholders
		cmd.Env[i] = l.Fill.Replace(pair)
	}
	_, err := proc.Run(ctx, cmd)
	if failed, ok := errors.AsType[*proc.Error](err); ok {
		return errors.New(strings.TrimSpace(fmt.Sprintf("%s failed: %v\n%s", flag, failed.Err, proc.Quote(redact.Known(failed.Output)))))
	}
	return err
}
