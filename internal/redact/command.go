package redact

import (
	"strings"

	"github.com/kballard/go-shellquote"
)

var (
	// shellWord ends at a space or an operator, unless that is quoted. An open quote takes all the rest.
	shellWord   = pattern(`(?s)(?:'[^']*(?:'|$)|"(?:\\.|[^"\\])*(?:"|\\?$)|\\.?|[^\s|&;<>()'"\\])+`)
	programName = pattern(`^[\w./+-]+$`)
	variable    = pattern(`^\$(\w+|\{\w+\})$`)
)

// Command returns a shell's command line as it may be saved. Its words are judged as
// arguments are, and those that are harmless keep their spelling.
func Command(line string) string {
	var out strings.Builder
	done, before, program := 0, "", true
	for _, at := range shellWord().FindAllStringIndex(line, -1) {
		gap, spelt := line[done:at[0]], line[at[0]:at[1]]
		if strings.ContainsAny(gap, "|&;") {
			before, program = "", true
		}
		word := spelt
		if parts, err := shellquote.Split(spelt); err == nil && len(parts) == 1 {
			word = parts[0]
		}
		if shown := commandWord(before, word, program); shown != word {
			spelt = shown
		}
		out.WriteString(gap + spelt)
		done, before, program = at[1], word, program && strings.Contains(word, "=")
	}
	return maskAlways(out.String() + line[done:])
}

func commandWord(before, word string, program bool) string {
	switch {
	case program && programName().MatchString(word) && !anyWord(word, looksRandom), variable().MatchString(word):
		return word
	case word == "":
		return word
	case suggestive(before) && !program:
	case strings.HasPrefix(word, "http://"), strings.HasPrefix(word, "https://"):
		return URL(word)
	case strings.Contains(word, "/") && harmless("./"+word):
		return word
	}
	// Only a name that hints at a secret bears on the next word.
	if program || !nameShape().MatchString(before) || !suggestive(before) && !credential(before) {
		return Settings([]string{word})[0]
	}
	return Args([]string{before, word})[1]
}
