package template

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestValuesStayText(t *testing.T) {
	in := Inputs{Vars: map[string]string{"v": `a"&`}, Columns: []string{"User Name", "n"}, Rows: Rows{{"first", "1"}, {"é /?\"\n", "2"}}}
	for _, c := range []struct {
		syntax     Syntax
		text, want string
	}{
		{Path, "/{{user_name}}?q={{UserName}}&v={{v}}", "/%C3%A9%20/%3F%22%0A?q=%C3%A9%20%2F%3F%22%0A&v=a%22%26"},
		{JSON, `{"a\"":"{{user-name}}","n":{{n}},"v":"{{v}}"}`, `{"a\"":"é /?\"\n","n":2,"v":"a\"&"}`},
		{Form, "v={{v}}&n={{n}}", "v=a%22%26&n=2"},
		{Header, "{{v}} {{n}} {{counter}}", `a"& 2 4`},
		{Header, "{{user_name}}", "row 2 of --rows"},
		{Plain, "{{nobody}}", "name its column"},
	} {
		parsed, err := in.Parse(c.text, c.syntax)
		if err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: %v", c.text, err)
		}
		if got := string(parsed.Append(nil, 4)); err == nil && (got != c.want || string(parsed.Fill(4).Next(1000)) != got) {
			t.Errorf("%s: got %s, want %s", c.text, got, c.want)
		}
	}
}

func TestCSVAsSpreadsheetsSaveIt(t *testing.T) {
	for _, text := range []string{
		"user,password\nann,\"a,;b\"\nbob,\n",
		"user;password\r\nann;\"a,;b\"\r\nbob;\r\n;\r\n",
		"sep=;\n\"user\";\"password\";;\rann;\"a,;b\";;\r\rbob;;;",
		"\n\nuser\tpassword\nann\ta,;b\nbob\t\n",
		",\nuser, password \n ann , \"a,;b\"\nbob,\n",
	} {
		columns, rows, err := ReadCSV("f", text)
		if err != nil || !reflect.DeepEqual(columns, []string{"user", "password"}) || !reflect.DeepEqual(rows, Rows{{"ann", "a,;b"}, {"bob", ""}}) {
			t.Errorf("%q: got %q %q, %v", text, columns, rows, err)
		}
	}
	for text, want := range map[string]string{
		"user\n":                  "has no rows",
		"a,A\n1,2":                "f:1: columns 1 and 2",
		"Users\na,b\n1,2":         "f:2: this row has 2 values",
		"a,b\n1,2\nhunter2":       "f:3: this row has 1",
		"a,b\n1,\"hunter2\n3,4\n": "f:2: ",
		"a\ncaf\xe9":              "f:2: this is not UTF-8",
	} {
		if _, _, err := ReadCSV("f", text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

// FuzzReadCSV checks that every row is whole, and that each value survives a JSON string.
func FuzzReadCSV(f *testing.F) {
	f.Add("sep=;\na;b\n\"1\n\"\"\";\x01é\n")
	f.Fuzz(func(t *testing.T, text string) {
		columns, rows, _ := ReadCSV("f", text)
		if err := (Inputs{Columns: columns, Rows: rows}).Check(); err != nil {
			t.Fatal(err)
		}
		for _, row := range rows {
			var got string
			if err := json.Unmarshal([]byte(`"`+InJSON.Text(row[0])+`"`), &got); err != nil || got != row[0] || !utf8.ValidString(got) {
				t.Fatalf("%q became %q, %v", row[0], got, err)
			}
		}
	})
}
