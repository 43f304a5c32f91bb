package build

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
)

// stopLinker makes the linker print its version and exit.
const stopLinker = "-V"

// linkCommand is how the go command calls the linker.
type linkCommand struct {
	dir string
	env []string
	// program is the linker, after any -toolexec wrapper.
	program []string
	flags   []string
	archive string
}

// findLinks finds the link commands in what `go build -x -work` prints.
func findLinks(script string) (links []linkCommand) {
	work := ""
	for line := range strings.Lines(script) {
		line = strings.TrimRight(line, "\r\n")
		if dir, found := strings.CutPrefix(line, "WORK="); found && work == "" {
			work = dir
		}
		if !strings.Contains(line, " -importcfg ") || !strings.Contains(line, "importcfg.link") {
			continue
		}
		env, words := splitTrace(line)
		for i, word := range words {
			words[i] = strings.ReplaceAll(word, "$WORK", work)
		}
		// PROGRAM... -o FILE -importcfg FILE FLAG... ARCHIVE
		config := slices.Index(words, "-importcfg")
		if config < 3 || words[config-2] != "-o" || config+2 >= len(words) {
			continue
		}
		last := len(words) - 1
		flags := slices.DeleteFunc(slices.Clone(words[config:last]), func(flag string) bool { return flag == stopLinker })
		links = append(links, linkCommand{env: env, program: words[:config-2], flags: flags, archive: words[last]})
	}
	return links
}

// mainPackage is the import path of the package that c links, or empty if that is unknown.
func (c linkCommand) mainPackage() string {
	config, _ := os.ReadFile(c.flags[1]) // the flags begin with -importcfg
	for line := range strings.Lines(string(config)) {
		if name, found := strings.CutSuffix(line, "="+c.archive+"\n"); found {
			return strings.TrimPrefix(name, "packagefile ")
		}
	}
	return ""
}

// splitTrace splits a traced command. The go command puts the values of
// variables in single quotes, and quotes any awkward word as a Go string.
func splitTrace(line string) (env, words []string) {
	for line = strings.TrimLeft(line, " "); line != ""; line = strings.TrimLeft(line, " ") {
		key := ""
		if len(words) == 0 {
			key = assignment.FindString(line)
			line = line[len(key):]
		}
		var word string
		if quoted, err := strconv.QuotedPrefix(line); err == nil && line[0] == '"' {
			word, _ = strconv.Unquote(quoted)
			line = line[len(quoted):]
		} else if key != "" && strings.HasPrefix(line, "'") {
			word, line, _ = strings.Cut(line[1:], "'")
		} else {
			word, line, _ = strings.Cut(line, " ")
		}
		if key != "" {
			env = append(env, key+word)
		} else {
			words = append(words, word)
		}
	}
	return env, words
}

// within adds what the go command hands to its tools without showing it.
func (c linkCommand) within(t *toolchain) linkCommand {
	env := slices.Clone(t.env)
	for key, value := range t.settings {
		env = append(env, key+"="+value)
	}
	// Nearly all that the linker allocates stays in use, so collecting it is lost
	// time, until a program is so large that memory matters more.
	c.dir, c.env = t.dir, slices.Concat(env, c.env, []string{"GOGC=off", "GOMEMLIMIT=2GiB"})
	return c
}

// command links one layout into out. Seed 0 leaves the functions in the linker's order.
func (c linkCommand) command(out string, seed int64) *exec.Cmd {
	// Symbols and DWARF take much of a link's time, and profiles need neither.
	// They come first, so that the user's flags can ask for them again.
	args := slices.Concat(c.program[1:], []string{"-o", out, "-s", "-w"}, c.flags)
	if seed != 0 {
		args = append(args, fmt.Sprintf("-randlayout=%d", seed))
	}
	cmd := exec.Command(c.program[0], append(args, c.archive)...)
	cmd.Dir, cmd.Env = c.dir, c.env
	return cmd
}
