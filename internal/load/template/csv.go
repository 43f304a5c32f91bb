package template

import (
	"encoding/csv"
	"errors"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/twinlap/twinlap/internal/usage"
)

// Rows are held in memory, so that reading them costs nothing under load.
const (
	maxColumns = 1000
	maxValues  = 10_000_000
)

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Lines returns the text of a file with "\n" at the end of each line, however it was
// saved. It refuses one that is not UTF-8.
func Lines(file, text string) (string, error) {
	text, number := lineEnds.Replace(text), 0
	for line := range strings.Lines(text) {
		if number++; !utf8.ValidString(line) || strings.Contains(line, "\x00") {
			return "", usage.Errorf("%s:%d: this is not UTF-8 text: save the file as UTF-8", file, number)
		}
	}
	return text, nil
}

// ReadCSV reads a table whose first line names its columns. Errors carry file and a
// line number, and never quote a value.
func ReadCSV(file, text string) (columns []string, rows Rows, err error) {
	if text, err = Lines(file, text); err != nil {
		return nil, nil, err
	}
	r := newCSVReader(text)
	for {
		record, err := r.Read()
		if bad, ok := errors.AsType[*csv.ParseError](err); ok {
			return nil, nil, usage.Errorf("%s:%d: %w: put such a value in quotes, and double the quotes inside it", file, bad.StartLine, bad.Err)
		}
		if errors.Is(err, io.EOF) {
			break
		}
		for i := range record {
			record[i] = strings.TrimSpace(record[i])
		}
		filled := len(record)
		for filled > 0 && record[filled-1] == "" {
			filled--
		}
		switch line, _ := r.FieldPos(0); {
		case filled == 0:
		case filled > maxColumns || len(rows)*len(columns) >= maxValues:
			return nil, nil, usage.Errorf("%s is over the limit of %d columns or %d values: use fewer", file, maxColumns, maxValues)
		case columns == nil:
			columns = record[:filled]
			for i, name := range columns {
				if first := (Inputs{Columns: columns}).Column(name); first >= 0 && first < i {
					return nil, nil, usage.Errorf("%s:%d: columns %d and %d have the same name: rename one", file, line, first+1, i+1)
				}
			}
		case filled > len(columns) || len(record) < len(columns):
			return nil, nil, usage.Errorf("%s:%d: this row has %d values, and the first has %d: start the file with the names of the columns, and quote a value that holds %q",
				file, line, len(record), len(columns), r.Comma)
		default:
			rows = append(rows, slices.Clip(record[:len(columns)]))
		}
	}
	if len(rows) == 0 {
		return nil, nil, usage.Errorf("%s has no rows: write the names of the columns in its first line, and values below them", file)
	}
	return columns, rows, nil
}

// newCSVReader detects the separator in the first line, since spreadsheets choose it by locale.
func newCSVReader(text string) *csv.Reader {
	comma := ','
	first, _, _ := strings.Cut(strings.TrimLeft(text, " \n"), "\n")
	if at := strings.IndexAny(first, ",;\t|"); at >= 0 {
		comma = rune(first[at])
	}
	if strings.EqualFold(first, "sep="+string(comma)) { // Excel's way to say so
		text = strings.Replace(text, first, "", 1)
	}
	r := csv.NewReader(strings.NewReader(text))
	r.Comma, r.FieldsPerRecord, r.TrimLeadingSpace = comma, -1, comma != '\t'
	return r
}
