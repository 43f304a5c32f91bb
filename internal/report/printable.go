package report

import (
	"strconv"
	"strings"
	"unicode"

	"github.com/rivo/uniseg"
)

// OneLine makes users' text safe to show. Line breaks, and whatever else could
// steer a terminal or reorder the text around it, become Go escapes.
func OneLine(text string) string {
	text = strings.ToValidUTF8(text, "\uFFFD")
	if !strings.ContainsFunc(text, isControl) {
		return text
	}
	var b strings.Builder
	for _, r := range text {
		if isControl(r) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// isControl also covers the characters that reorder text or break lines.
func isControl(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// Lines is OneLine for text that keeps its line breaks, such as a child's output.
func Lines(text string) string {
	lines := strings.Split(strings.TrimRight(text, "\r\n"), "\n")
	for i, line := range lines {
		lines[i] = OneLine(strings.ReplaceAll(strings.TrimSuffix(line, "\r"), "\t", "    "))
	}
	return strings.Join(lines, "\n")
}

// Shorten cuts text to a width in terminal columns, marking the cut.
func Shorten(text string, width int) string {
	if uniseg.StringWidth(text) <= width {
		return text
	}
	end, used := 0, 0
	for g := uniseg.NewGraphemes(text); g.Next() && used+g.Width() < width; used += g.Width() {
		_, end = g.Positions()
	}
	return text[:end] + "…"
}

// keepEnd is Shorten for names such as URLs and branches, which differ at the end.
func keepEnd(text string, width int) string {
	return uniseg.ReverseString(Shorten(uniseg.ReverseString(text), width))
}
