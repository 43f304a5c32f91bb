// Package chart draws inline SVG. Positions are percentages and colours are CSS
// classes, so a chart fits any width with its text at reading size, and follows
// the page's theme. Libraries that lay out fixed pixels in fixed colours do neither.
package chart

import (
	_ "embed"
	"html/template"
	"math"
	"strconv"
	"strings"
	"sync"
)

//go:embed chart.html
var source string

// Parsing waits until a chart is drawn, since most commands draw none.
var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Parse(source))
})

func draw[T any](name string, data T) (template.HTML, error) {
	var b strings.Builder
	err := templates().ExecuteTemplate(&b, name, data)
	return template.HTML(b.String()), err
}

// share is a position or a length, from 0 to 1 of a chart's width or height.
type share float64

// number writes the share out of 100. A ten-thousandth is under a pixel.
func (s share) number() string {
	return strconv.FormatFloat(math.Round(float64(s)*1e4)/100, 'f', -1, 64)
}

func (s share) String() string { return s.number() + "%" }

type tick struct {
	At    share
	Label string
}
