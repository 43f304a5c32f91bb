package template

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/twinlap/twinlap/internal/redact"
	"github.com/twinlap/twinlap/internal/usage"
)

// Inputs are the named values that a user gives.
type Inputs struct {
	Vars map[string]string `json:"vars,omitempty"`
	// Columns name the values of each row.
	Columns []string `json:"columns,omitempty"`
	Rows    Rows     `json:"rows,omitempty"`
}

// Rows are used in turn, and again from the first when they run out.
type Rows [][]string

// For returns the row that goes with a value of {{counter}}, or nil if there are none.
func (r Rows) For(counter int64) []string {
	if len(r) == 0 {
		return nil
	}
	return r[uint64(counter-1)%uint64(len(r))]
}

// IsName reports whether text can stand between braces.
func IsName(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '-' })
}

// Column returns a name's index in each row, or -1. A spreadsheet's "User name" is {{user_name}}.
func (in Inputs) Column(name string) int {
	name = fold(name)
	return slices.IndexFunc(in.Columns, func(column string) bool { return name != "" && fold(column) == name })
}

func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '_' || r == '-' {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

// Check refuses a name that has two values.
func (in Inputs) Check() error {
	for _, name := range slices.Sorted(maps.Keys(in.Vars)) {
		if in.Column(name) >= 0 {
			return usage.Errorf("%s is both a --var and a column of --rows: drop one of them", name)
		}
	}
	if slices.ContainsFunc(in.Rows, func(row []string) bool { return len(row) != len(in.Columns) }) {
		return usage.Errorf("every row needs a value for each column")
	}
	return nil
}

// Hint ends the message about an unknown name. It quotes no column: a file without
// a header has values in their place.
func (in Inputs) Hint() string {
	if len(in.Columns) == 0 {
		return "; or give its value with --var or --rows"
	}
	return "; or give its value with --var, or name its column in the first line of --rows"
}

// HideSecrets has the values masked wherever a server's answer is quoted.
func (in Inputs) HideSecrets() {
	for name, value := range in.Vars {
		redact.Value(name, value)
	}
	for _, row := range in.Rows {
		for _, value := range row {
			redact.Secret(value)
		}
	}
}
