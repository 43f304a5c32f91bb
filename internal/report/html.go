package report

import (
	"bytes"
	_ "embed"
	"html/template"
	"strings"
	"sync"
)

var (
	//go:embed page.html
	pageSource string
	//go:embed page.css
	pageStyle string
)

// Parsing waits until a page is wanted, to keep it out of start-up.
var pageTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page").Funcs(template.FuncMap{
		"text": OneLine, "lines": Lines, "name": breakableName,
		"style": func() template.CSS { return template.CSS(pageStyle) },
		"open":  func(f fold) bool { return f != folded },
	}).Parse(pageSource))
})

// breakableName lets a long name wrap at its slashes rather than in mid-word.
func breakableName(name string) template.HTML {
	return template.HTML(strings.ReplaceAll(template.HTMLEscapeString(OneLine(name)), "/", "<wbr>/"))
}

func renderHTML(o outline) ([]byte, error) {
	o.Sections = o.summaryFirst(onPage)
	var b bytes.Buffer
	err := pageTemplate().Execute(&b, o)
	return b.Bytes(), err
}
