package settings

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twinlap/twinlap/internal/result"
)

// parsed is a flag that validates its value in Set, so that an error can name its file and line.
type parsed[T any] struct {
	target *T
	parse  func(string) (T, error)
	// text is the default until there is a value.
	text, typeName string
}

func (p *parsed[T]) Type() string   { return p.typeName }
func (p *parsed[T]) String() string { return p.text }

func (p *parsed[T]) Set(text string) (err error) {
	p.text = text
	*p.target, err = p.parse(text)
	return err
}

// noting sets given once the flag has a value.
func (p *parsed[T]) noting(given *bool) *parsed[T] {
	parse := p.parse
	p.parse = func(text string) (T, error) {
		*given = true
		return parse(text)
	}
	return p
}

func one[T any](target *T, typeName string, parse func(string) (T, error)) *parsed[T] {
	return &parsed[T]{target: target, parse: parse, typeName: typeName}
}

// repeated is parsed for a flag that can be given several times.
type repeated[T any] struct {
	target *[]T
	parse  func(string) (T, error)
	texts  []string
}

func (*repeated[T]) Type() string               { return "value" }
func (r *repeated[T]) String() string           { return strings.Join(r.texts, ",") }
func (r *repeated[T]) GetSlice() []string       { return r.texts }
func (r *repeated[T]) Append(text string) error { return r.Set(text) }
func (*repeated[T]) Replace([]string) error     { return errors.ErrUnsupported }

func (r *repeated[T]) Set(text string) error {
	value, err := r.parse(text)
	r.texts, *r.target = append(r.texts, text), append(*r.target, value)
	return err
}

func many[T any](target *[]T, parse func(string) (T, error)) *repeated[T] {
	return &repeated[T]{target: target, parse: parse}
}

// seconds is a flag for a time, with a default that --help shows unless it is zero.
func seconds(target *time.Duration, usual time.Duration) *parsed[time.Duration] {
	p := one(target, "duration", ParseSeconds)
	if *target = usual; usual > 0 {
		p.text = usual.String()
	}
	return p
}

// ParseSeconds reads a positive time, in which a bare number is seconds.
func ParseSeconds(text string) (time.Duration, error) {
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	d, err := time.ParseDuration(text)
	if err != nil || d <= 0 {
		return 0, errors.New("write a positive time, such as 10, 10s, 500ms or 2m")
	}
	return d, nil
}

// count is a flag for a whole number from 1 up.
func count[T int | int64](target *T, usual T) *parsed[T] {
	p := one(target, "int", func(text string) (T, error) {
		n, err := strconv.ParseInt(text, 10, 64)
		if err != nil || n < 1 {
			return 0, errors.New("write a whole number, 1 or more")
		}
		return T(n), nil
	})
	if *target = usual; usual > 0 {
		p.text = fmt.Sprint(usual)
	}
	return p
}

var errPercentage = errors.New("write a percentage with its sign, between 0% and 100%, such as 2%")

// parsePercent returns a fraction. A bare 0.5 could mean a half, or half a percent.
func parsePercent(text string) (float64, error) {
	number, isPercent := strings.CutSuffix(strings.TrimSpace(text), "%")
	percent, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if inRange := percent >= 0 && percent < 100; !isPercent || err != nil || !inRange {
		return 0, errPercentage
	}
	return percent / 100, nil
}

func parseMargin(text string) (float64, error) {
	margin, err := parsePercent(text)
	if err != nil || margin == 0 {
		return 0, errPercentage
	}
	return margin, nil
}

// Metric is a unit that was asked for. Margin is nil unless it has its own.
type Metric struct {
	Unit   string
	Margin *float64
}

// Unit reads the name of a metric, also as go test spells it.
func Unit(text string) string {
	if text = strings.TrimSpace(text); text == "ns/op" {
		return result.SecPerOp
	}
	return text
}

func parseMetric(text string, earlier []Metric) (Metric, error) {
	unit, margin, hasMargin := strings.Cut(text, "=")
	m := Metric{Unit: Unit(unit)}
	switch {
	case m.Unit == "":
		return m, errors.New("name a unit, as in allocs/op or B/op=5%")
	case slices.ContainsFunc(earlier, func(other Metric) bool { return other.Unit == m.Unit }):
		return m, fmt.Errorf("%s is given twice; drop one of them", m.Unit)
	case hasMargin:
		value, err := parsePercent(margin)
		m.Margin = &value
		return m, err
	}
	return m, nil
}
