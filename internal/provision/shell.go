package provision

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/twinlap/twinlap/internal/proc"
	"github.com/twinlap/twinlap/internal/redact"
)

// FillShell is Fill for a line that a shell will read. An address holds characters
// such as & and spaces, so {db} is quoted to suit the place where it stands.
func (l *Lease) FillShell(line string) string {
	if l == nil {
		return line
	}
	if l.database == nil {
		return l.Fill.Replace(line)
	}
	var filled strings.Builder
	read := ""
	for i, part := range strings.Split(line, databasePlaceholder) {
		if i > 0 {
			filled.WriteString(quoteAfter(read, l.database.Address()))
		}
		filled.WriteString(l.Fill.Replace(part))
		read += part + " "
	}
	return filled.String()
}

// quoteAfter quotes text that is to follow the start of a shell line.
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
	cmd := proc.Shell(l.FillShell(line))
	if cmd.Dir = dir; env == nil {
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
