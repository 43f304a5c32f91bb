package redact

import (
	"go/scanner"
	"go/token"
	"strings"
)

// Source is Known for Go code. Within strings and comments it also hides what is
// labelled as a secret or looks random. The code itself stays as it is.
func Source(text string) string {
	text = strings.ReplaceAll(text, "\r", "") // as the scanner does within a token
	file := token.NewFileSet().AddFile("", -1, len(text))
	var tokens scanner.Scanner
	tokens.Init(file, []byte(text), nil, scanner.ScanComments)
	var out strings.Builder
	done, label := 0, ""
	for {
		at, kind, word := tokens.Scan()
		switch {
		case kind == token.EOF:
			return Known(out.String() + text[done:])
		case kind == token.SEMICOLON:
			label = ""
		case kind == token.IDENT && word != "string" && word != "byte":
			label = word
		case kind == token.STRING || kind == token.COMMENT:
			h := &hunt{text: word, phrases: map[string]bool{}}
			h.addLabelled(word, true)
			if kind == token.STRING {
				value := strings.Trim(word, "\"`")
				if credential(label) || suggestive(label) && anyWord(value, unusual) {
					for line := range strings.Lines(value) {
						h.add(strings.TrimSpace(line), true)
					}
				}
				label = value[max(0, len(value)-longestPlain):] // as in Set("Authorization", …)
			}
			out.WriteString(text[done:file.Offset(at)] + maskWords(h.run(), looksRandom))
			done = file.Offset(at) + len(word)
		}
	}
}
