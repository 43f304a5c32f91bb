package targets

import (
	"io"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/twinlap/twinlap/internal/usage"
)

func read(in io.Reader, name, dir string) ([]Target, error) {
	list, err := Source{Name: name, Dir: dir}.Read(in)
	return list.Targets, err
}

func TestUntidyFilesReadLikeCleanOnes(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "body.bin"), []byte("a\r\nb"), 0o600); err != nil {
		t.Fatal(err)
	}
	long := "http://a.test/?q=" + strings.Repeat("x", 100_000)
	want := []Target{
		{Method: "GET", URL: long},
		{Method: "POST", URL: "https://a.test/é", Headers: []Header{{"Link", "http://b.test/ #1"}}, Body: []byte("a\r\nb")},
		{Method: "GET", URL: ":8080/x"},
	}
	for _, clean := range []string{
		"GET " + long + "\nPOST https://a.test/é\nLink: http://b.test/ #1\n@body.bin\n\nGET :8080/x\n",
		`{"method":"GET","url":"` + long + `"}` + "\n" +
			`{"method":"POST","url":"https://a.test/é","header":{"Link":["http://b.test/ #1"]},"body":"YQ0KYg=="}` + "\n" +
			`{"method":"GET","url":":8080/x"}` + "\n",
	} {
		utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
		for name, text := range map[string]string{
			"clean":            clean,
			"byte-order mark":  "\ufeff" + clean,
			"UTF-16":           utf16,
			"CRLF":             strings.ReplaceAll(clean, "\n", "\r\n"),
			"CR":               strings.ReplaceAll(clean, "\n", "\r"),
			"comments":         "# first\n" + strings.ReplaceAll(clean, "\n", "\n  # note\n"),
			"blank lines":      "\n" + strings.ReplaceAll(clean, "\n", " \n\t\n  "),
			"no final newline": strings.TrimSpace(clean),
			"lower case":       strings.ReplaceAll(clean, "POST", "post"),
		} {
			if got, err := read(strings.NewReader(text), "t", dir); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%s of %.10s: got %d targets, %v", name, clean, len(got), err)
			}
		}
	}
}

func TestMistakesNameFileAndLine(t *testing.T) {
	for line, want := range map[string]string{
		"http://a.test/":                          "needs a method",
		"// the users":                            "starts with #",
		"//GET http://a.test/":                    "starts with #",
		"GET":                                     "expected 'METHOD URL'",
		"Authorization Bearer hunter2":            "expected 'METHOD URL'",
		"Authorization Basic hunter2/a":           "expected 'METHOD URL'",
		"Authorization hunter2/a":                 "expected 'METHOD URL'",
		"GET ftp://a.test/":                       "http:// or https://",
		"GET http://me:hunter2/x@a.test/":         "no valid host",
		"GET http://a.test:99999/":                "port",
		"GET http://a.test/a b":                   "%20",
		"@missing.bin":                            "missing.bin",
		"a.test:8080/orders":                      "needs a method",
		"localhost:8080":                          "needs a method",
		"me:hunter2@a.test/":                      "needs a method",
		`{"method":"GET","url":"http://b.test/"}`: "@file",
		"<order/>":                                "@file",
		"SELECT everything":                       "@file",
		`"GET http://a.test/"`:                    "quotes",
		`{"method":"GET"}`:                        "no valid host",
		`{"method":"GET","url":"/","headers":{}}`: "headers",
		`{"method":"GET","url":"/"} {}`:           "one target a line",
		`{"method":"GET","url":"/","header":{"A":["hunter2\nB: c"]}}`: "line break",
	} {
		first := "GET http://a.test/"
		if line[0] == '{' && want != "@file" {
			first = `{"method":"GET","url":"/"}`
		}
		_, err := read(strings.NewReader(first+"\n\n"+line), "list.txt", "")
		if !usage.Is(err) || !strings.HasPrefix(err.Error(), "list.txt:3: ") || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
}

func TestAFileHasOneFormat(t *testing.T) {
	urls := []string{"localhost:8080/a", "http://a.test/?q={{random 1 2}}", "[::1]:80", "/b", "a.test"}
	got, err := read(strings.NewReader(strings.Join(urls, "\r\n")), "t", "")
	if err != nil || !slices.EqualFunc(got, urls, func(t Target, url string) bool { return t.URL == url && t.Method == "" }) {
		t.Errorf("got %v, %v", got, err)
	}
	for _, text := range []string{"a.test/\nPOST a.test/", "a.test/\nAccept: text/html", `{"method":"GET","url":"/"}` + "\nGET /"} {
		if _, err := read(strings.NewReader(text), "t", ""); err == nil || !strings.HasPrefix(err.Error(), "t:2: ") {
			t.Errorf("%q: got %v", text, err)
		}
	}
	got, err = read(strings.NewReader("GET a.test/\nX-Count:5\nDNT:1\naccept:text/html\nReferer:http://b.test/"), "t", "")
	if err != nil || len(got[0].Headers) != 4 {
		t.Errorf("headers without a space: got %v, %v", got, err)
	}
}

func TestParseURL(t *testing.T) {
	for text, want := range map[string]URL{
		"localhost:8080/json":      {Host: "localhost:8080", Address: "localhost:8080", Path: "/json"},
		":80":                      {Host: "localhost:80", Address: "localhost:80", Path: "/"},
		"HTTPS://A.test?x=1#f":     {TLS: true, Host: "A.test", Address: "a.test:443", Path: "/?x=1"},
		"[::1]:81//%2F":            {Host: "[::1]:81", Address: "[::1]:81", Path: "//%2F"},
		"a.test/?u=http://b.test/": {Host: "a.test", Address: "a.test:80", Path: "/?u=http://b.test/"},
		"a.test/köln?q=ü":          {Host: "a.test", Address: "a.test:80", Path: "/k%C3%B6ln?q=%C3%BC"},
		"bücher.test":              {Host: "xn--bcher-kva.test", Address: "xn--bcher-kva.test:80", Path: "/"},
	} {
		if got, err := ParseURL(text); err != nil || got != want {
			t.Errorf("%s: got %+v, %v", text, got, err)
		}
	}
}

func TestUserArrivesAsGiven(t *testing.T) {
	for text, want := range map[string]string{"http://:pw@localhost:81/": ":pw", "me:pw@:81/": "me:pw"} {
		if got, err := ParseURL(text); err != nil || got.User.String() != want || got.Address != "localhost:81" {
			t.Errorf("%s: got %+v, %v", text, got, err)
		}
	}
}

var outside = regexp.MustCompile(`\.\.|[@<][\s'"\\]*[/${]|=\s*/`)

// FuzzRead checks that nothing which is read could break out of its place in a request.
func FuzzRead(f *testing.F) {
	f.Add("POST http://a.test/{{random 1 2}}\nA: b\n# c\n")
	f.Add(`{"method":"GET","url":"a.test/","header":{"A":["b"]},"body":"YQ=="}`)
	for _, c := range copied {
		f.Add(strings.ReplaceAll(c.text, "./", ""))
	}
	f.Fuzz(func(t *testing.T, text string) {
		if outside.MatchString(text) {
			t.Skip("it could name a file of this machine")
		}
		list, err := read(strings.NewReader(text), "t", "")
		if err != nil && !usage.Is(err) {
			t.Fatal(err)
		}
		for _, target := range list {
			all := target.Method + target.URL
			for _, h := range target.Headers {
				all += h.Name + h.Value
			}
			if strings.ContainsAny(all, "\r\n\x00") {
				t.Fatalf("%+v", target)
			}
		}
	})
}

func TestOversizedInputIsRefused(t *testing.T) {
	defer func(limit int) { maxBytes = limit }(maxBytes)
	maxBytes = 1 << 20
	dir := t.TempDir()
	for name, size := range map[string]int{"one-line": maxBytes + 1, "small": 2, "large": maxBytes - 1} {
		if err := os.WriteFile(filepath.Join(dir, name), make([]byte, size), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	file, err := os.Open(filepath.Join(dir, "one-line"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if _, err := read(file, "list", dir); !usage.Is(err) || !strings.Contains(err.Error(), "list is over the limit") {
		t.Errorf("a list with no line end: got %v", err)
	}
	list := "POST /a\n@small\nPOST /b\n@large\n"
	if _, err := read(strings.NewReader(list), "list", dir); !usage.Is(err) || !strings.Contains(err.Error(), "list:4: with large") {
		t.Errorf("bodies that fit only one at a time: got %v", err)
	}
}
