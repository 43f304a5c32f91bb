package execbench

import (
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/twinlap/twinlap/internal/provision"
)

var (
	// plainLine holds only words and quotes that stand for themselves.
	plainLine = regexp.MustCompile(`^(?:[\pL\pN \t_@+=:,./-]|\{bin\}|\{db\}|'[^']*'|"[^"$\\` + "`" + `]*")+$`)
	// fedLine ends in "< FILE".
	fedLine = regexp.MustCompile(`^(.+\s)<\s*([\w./-]+)$`)
	// compound may be more than one command. "2>&1" is not.
	compound = regexp.MustCompile(`[|;(\n` + "`" + `]|[^>]&`)
)

// command is a command line, with the arguments that its side adds.
type command struct {
	line string
	args []string
	// words is nil if the line needs a shell. program is the first word's path, if it
	// was looked up in PATH, and input the file for standard input, if any.
	words          []string
	program, input string
}

// parseCommand avoids a shell where it can. env holds the variables that the side sets.
func parseCommand(line string, args, env []string) command {
	c := command{line: strings.TrimSpace(line), args: args}
	words, err := shellquote.Split(c.line)
	if err != nil || len(words) == 0 || strings.Contains(words[0], "=") {
		return c
	}
	if !strings.Contains(words[0], "/") && words[0] != binPlaceholder {
		ownPath := slices.ContainsFunc(env, func(pair string) bool { return strings.HasPrefix(pair, "PATH=") })
		// The shell knows its own built-ins, searches a side's own PATH, and says what it cannot find.
		if c.program, err = exec.LookPath(words[0]); err != nil || ownPath {
			return c
		}
	}
	switch fed := fedLine.FindStringSubmatch(c.line); {
	case plainLine.MatchString(c.line):
		c.words = words
	case fed != nil && plainLine.MatchString(fed[1]):
		c.words, _ = shellquote.Split(fed[1]) // its quotes are closed
		c.input = fed[2]
	case runtime.GOOS != "windows" && !compound.MatchString(c.line):
		// exec replaces the shell, which leaves one process, and that can be sliced.
		c.line = "exec " + c.line
	}
	return c
}

func (c command) needsShell() bool { return c.words == nil }

// filled returns the command with its placeholders replaced.
func (c command) filled(lease *provision.Lease) *exec.Cmd {
	if c.needsShell() {
		return lease.Shell(c.line, c.args...)
	}
	words := slices.Concat(c.words, c.args)
	for i, word := range words {
		words[i] = lease.Fill.Replace(word)
	}
	if c.program != "" {
		return &exec.Cmd{Path: c.program, Args: words}
	}
	return exec.Command(words[0], words[1:]...)
}
