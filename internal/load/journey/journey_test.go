package journey

import (
	"errors"
	"fmt"
	"mime"
	"mime/multipart"
	"regexp"
	"strings"
	"testing"

	"github.com/twinlap/twinlap/internal/load/http1"
	"github.com/twinlap/twinlap/internal/load/targets"
	"github.com/twinlap/twinlap/internal/load/template"
)

var inputs = template.Inputs{
	Vars:    map[string]string{"host": "http://shop.test", "n": "3"},
	Columns: []string{"User"}, Rows: template.Rows{{`a "b"&c`}},
}

func parse(text string) (*Script, error) {
	_, script, err := Read("f", text, inputs, func(name string) ([]byte, error) {
		if name != "a b.txt" {
			return nil, errors.New("no such file")
		}
		return []byte("{{kept}}"), nil
	})
	return script, err
}

func begin(script *Script) *Walker {
	var servers []targets.URL
	for _, s := range script.Steps {
		u, _ := targets.ParseURL(s.Target.URL) // parse has checked it
		servers = append(servers, u)
	}
	w := script.NewWalker(servers)
	w.Begin(1, nil)
	return w
}

// respond reads a status, header lines, a blank line and a body.
func respond(text string) Response {
	head, body, _ := strings.Cut(text, "\n\n")
	r := Response{Header: new(http1.Fields), Body: []byte(body)}
	r.Header.Reset("1.1")
	_, _ = fmt.Sscan(head, &r.Status)
	for _, line := range strings.Split(head, "\n")[1:] {
		name, value, _ := strings.Cut(line, ":")
		r.Header.Add(name, value)
	}
	r.Expected = r.Status < 400
	return r
}

// walk answers the requests in turn, the last again and again, and returns them as text.
func walk(script *Script, responses ...string) (sent []string, err error) {
	w := begin(script)
	for step := 0; step < len(script.Steps) && err == nil; step++ {
		var r *Request
		for r, err = w.Request(step); r != nil; r, err = w.Receive(respond(responses[min(len(sent), len(responses))-1])) {
			text := r.Method + " " + r.URL.Host + r.URL.Path
			for _, h := range r.Headers {
				if h.Name != "Accept" {
					text += "|" + h.Name + ": " + h.Value
				}
			}
			sent = append(sent, strings.TrimSuffix(text+"|"+string(r.Body), "|"))
		}
	}
	return sent, err
}

func mustWalk(t *testing.T, text string, responses ...string) ([]string, error) {
	t.Helper()
	script, err := parse(text)
	if err != nil {
		t.Fatalf("%s\n%v", text, err)
	}
	return walk(script, responses...)
}

var requests = map[string]string{
	"GET {{host}} # home": "GET shop.test/",
	"GET {{host}}/{{user}}/é?a=1\n[Query]\nq[]: {{user}} \\# x  ":        `GET shop.test/a%20"b"&c/%C3%A9?a=1&q[]=a%20%22b%22%26c%20%23%20x`,
	"POST {{host}}/\nX-{{n}} : {{user}}\n[FormParams]\nu: {{user}}\ne:":  `POST shop.test/|X-3: a "b"&c|Content-Type: application/x-www-form-urlencoded|u=a%20%22b%22%26c&e=`,
	"PUT {{host}}/\n{\"u\": \"#\\\"{{user}}\",\n \"n\":{{n}}} # comment": "PUT shop.test/|Content-Type: application/json|{\"u\": \"#\\\"a \\\"b\\\"&c\",\n \"n\":3}",
	"PUT {{host}}/\ncontent-type: a/b\n[true]":                           "PUT shop.test/|content-type: a/b|[true]",
	"PUT {{host}}/\r\n```json\r\n[\"{{user}}\"]\r\n```\r\n":              "PUT shop.test/|Content-Type: application/json|[\"a \\\"b\\\"&c\"]\n",
	"PUT {{host}}/\n```raw\n{{user}}\\n```":                              `PUT shop.test/|{{user}}\n`,
	"PUT {{host}}/\n`\\u{7b}{n}}\\t{{counter}}`":                         "PUT shop.test/|{{n}}\t1",
	"PUT {{host}}/\nfile, a\\ b.txt;":                                    "PUT shop.test/|{{kept}}",
	"PUT {{host}}/\nbase64,aG\nk=;":                                      "PUT shop.test/|hi",
	"GET {{host}}/{{v}}\n[Options]\nvariable: v=x\ncompressed: true":     "GET shop.test/x|Accept-Encoding: gzip, deflate, br",
	"GET {{host}}/\n[BasicAuth]\nme: pw\n[Cookies]\na: 1\nb: {{n}}":      "GET shop.test/|Authorization: Basic bWU6cHc=|Cookie: a=1; b=3",
}

func TestRequests(t *testing.T) {
	for text, want := range requests {
		if sent, err := mustWalk(t, text, "200"); err != nil || sent[0] != want {
			t.Errorf("%s\ngot  %q, %v\nwant %q", text, sent, err, want)
		}
	}
}

func TestMultipart(t *testing.T) {
	script, err := parse("POST {{host}}/\n[Multipart]\nwho: {{user}}\ndoc: file,a\\ b.txt;\nother: file,a\\ b.txt; a/b")
	if err != nil {
		t.Fatal(err)
	}
	r, _ := begin(script).Request(0)
	_, parameters, _ := mime.ParseMediaType(r.Headers[r.find("Content-Type")].Value)
	form, err := multipart.NewReader(strings.NewReader(string(r.Body)), parameters["boundary"]).ReadForm(1 << 20)
	if err != nil {
		t.Fatal(err)
	}
	doc, other := form.File["doc"][0], form.File["other"][0]
	if form.Value["who"][0] != `a "b"&c` || doc.Filename != "a b.txt" || doc.Size != 8 || doc.Header.Get("Content-Type") != "text/plain" || other.Header.Get("Content-Type") != "a/b" {
		t.Errorf("got %s", r.Body)
	}
}

const document = `200
X-Twice: a
x-twice: b
Set-Cookie: sid="x\y"; Max-Age=60; HttpOnly
Content-Type: application/json

{"id":9007199254740993,"price":1.50,"name":"caf\u00e9","none":null,"empty":[],"csv":"a%20b,2","inner":"[1]",
"items":[{"n":1,"tag":"a"},{"n":3,"tag":"b"}],"z":{"b":2,"a":1}}`

var passing = []string{
	`status < 300`, `version == "1.1"`, `url == "http://shop.test/"`, `duration < 1`, `bytes startsWith hex,7b;`,
	`header "X-TWICE" count == 2`, `header "x-twice" contains "b"`, `header "none" not exists`,
	`cookie "sid" == "\"x\\y\""`, `cookie "sid[max-age]" == 60`, `cookie "sid[HttpOnly]" exists`, `cookie "sid[Secure]" not exists`,
	`jsonpath "$.id" > 9007199254740992`, `jsonpath "$.id" isInteger`, `jsonpath "$.price" == 1.5`, `jsonpath "$.price" toInt == 1`,
	`jsonpath "$.name" == "café"`, `jsonpath "$['name']" matches /^c\/?af/`, `jsonpath "$.none" == null`, `jsonpath "$.none" exists`,
	`jsonpath "$.empty" isEmpty`, `jsonpath "$.items[-1].n" == {{n}}`, `jsonpath "$.items[?@.n == {{captured}}].tag" == "b"`,
	`jsonpath "$..tag" last == "b"`, `jsonpath "$.z.*" first == 1`, `jsonpath "$.items[::-1].n" nth 1 == 1`, `jsonpath "$.gone" not == 1`,
	`jsonpath "$.items[?match(@.tag, $.gone)]" not exists`, `jsonpath "$.csv" urlDecode split "," nth 0 replace " " "/" urlEncode == "a/b"`,
	`jsonpath "$.inner" jsonpath "$[0]" toString == "1"`, `regex "\"price\":([\\d.]+)" == "1.50"`, `body contains "items"`,
	`variable "captured" == 3`, `variable "user" != "{{captured}}"`,
}

var failing = []string{
	`status != 200`, `header "x-twice" == "a"`, `jsonpath "$.id" == 9007199254740992`, `jsonpath "$.items[1].n" == "3"`, `jsonpath "$.gone" != 1`,
	`jsonpath "$.name" not > 1`, `jsonpath "$.name" count == 4`, `jsonpath "$.gone" count == 0`, `jsonpath "$.items" nth 2 exists`,
	`jsonpath "$.items['0']" exists`, `regex /(nowhere)/ exists`, `jsonpath "$.name" isUuid`, `body not contains "items"`,
}

func TestAsserts(t *testing.T) {
	for i, assert := range append(passing, failing...) {
		_, err := mustWalk(t, "GET {{host}}/\nHTTP 200\nX-Twice: b\n[Asserts]\n"+assert+"\n[Captures]\ncaptured: jsonpath \"$.items[1].n\"", document)
		if passes := i < len(passing); passes != (err == nil) || !passes && !strings.HasPrefix(err.Error(), "f:5: ") {
			t.Errorf("%s: got %v", assert, err)
		}
	}
}

func TestChains(t *testing.T) {
	const capture = "GET {{host}}/\nHTTP *\n[Captures]\nv: "
	for _, c := range []struct {
		text      string
		responses []string
		// want is the last request, or else the problem.
		want string
	}{
		{capture + "jsonpath \"$.v\"\nPUT {{host}}/{{v}}\n[\"{{v}}\"]", []string{"200\n\n" + `{"v":"a\"\n"}`}, `PUT shop.test/a"%0A|Content-Type: application/json|["a\"\n"]`},
		{capture + "body\nPUT {{host}}/\n[{{v}}]", []string{"200\n\nhunter2"}, "f:6: {{v}} is not a number, true, false or null, so in JSON it needs quotes"},
		{capture + "jsonpath \"$\"\nGET {{host}}/{{v}}", []string{"200\n\n[]"}, "f:5: {{v}} is a list, which cannot stand in a text"},
		{capture + "jsonpath \"$.v\"", []string{"200\n\n{}"}, "f:4: jsonpath found nothing to capture"},
		{capture + "jsonpath \"$.v\"", []string{"200\n\n{\"v\":1"}, "f:4: the body is not JSON"},
		{capture + "body\nGET {{host}}/{{v}}", []string{"200\nContent-Type: text/plain; charset=ISO-8859-1\n\n\xe9"}, "GET shop.test/%C3%A9"},
		{capture + "header \"Location\"\nGET {{v}}", []string{"201\nLocation: http://shop.test:80/7#top"}, "GET shop.test:80/7"},
		{capture + "header \"Location\"\nGET {{host}}{{v}}", []string{"201\nLocation: @other.test/"}, "f:5: what follows the server in this URL does not begin with /"},
		{capture + "header \"Location\"\nGET {{v}}", []string{"201\nLocation: http://other.test/"}, "f:5: the URL leads to a server that no step names, and so gets no load"},
		{"GET {{host}}/a/b\nGET {{host}}/\nGET {{host}}/a/c", []string{"200\nSet-Cookie: a=\"1\\\"\nSet-Cookie: b=2; Path=/", "200\nSet-Cookie: b=; Max-Age=0"}, `GET shop.test/a/c|Cookie: a="1\"`},
		{"GET {{host}}/\nGET {{host}}/\nGET http://b.test/", []string{"200\nSet-Cookie: a=1; Path=/", "200"}, "GET b.test/"},
		{"POST {{host}}/a/b\n[Options]\nlocation: true\n{}\nHTTP 200", []string{"303\nLocation: c?d\nSet-Cookie: s=1", "200"}, "GET shop.test/a/c?d|Cookie: s=1"},
		{"POST {{host}}/\n[Options]\nlocation: true\n`x`", []string{"307\nLocation: /b", "200"}, "POST shop.test/b|x"},
		{"GET http://b.test/\nGET {{host}}/\nAuthorization: x\n[Options]\nlocation: true", []string{"200", "302\nLocation: //b.test/c", "200"}, "GET b.test/c"},
		{"GET {{host}}/\n[Options]\nlocation: true\nmax-redirs: 2", []string{"302\nLocation: /"}, "f:1: in a redirect, there are more than max-redirs allows"},
		{"GET {{host}}/", []string{"500"}, "f:1: the status is 500; if that is intended, write 'HTTP 500' under the request"},
		{"GET {{host}}/\nHTTP 404\n`gone`", []string{"404\n\ngone"}, "GET shop.test/"},
	} {
		sent, err := mustWalk(t, c.text, c.responses...)
		got := sent[len(sent)-1]
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%s\ngot  %s\nwant %s", c.text, got, c.want)
		}
	}
}

func TestHideMasksValuesWholeAndEscaped(t *testing.T) {
	w := Walker{texts: []string{"alice", "alice-sesame", `a+b "c"`, "1"}}
	got := w.Hide(`401 for alice-sesame at ?q=a%2Bb%20%22c%22 with "a+b \"c\""`)
	if want := `401 for REDACTED at ?q=REDACTED with "REDACTED"`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

var refusals = map[string]string{
	"# nothing":                                           "f has no request",
	"GET {{host}}/\\":                                     "f:1: a backslash",
	"get {{host}}/":                                       "f:1: expected a request",
	"GET shop.test/":                                      "f:1: a URL must start with",
	"GET http://{{user}}.test/":                           "f:1: a request's server must be known",
	"GET {{host}}/\nA: {{nobody}}":                        "f:2: {{nobody}} has no value",
	"GET {{host}}/\nA: {{n toInt}}":                       "f:2: only a name",
	"GET {{host}}/\n[Options]\nretry: 3":                  `f:3: twinlap has no option "retry"`,
	"GET {{host}}/\n[Options]\ndelay: soon":               "f:3: write a delay",
	"GET {{host}}/\n[Form]\na: 1\n{}":                     "f:4: a request has just one",
	"GET {{host}}/\n{\n\"a\": hunter2}":                   "f:3: this body is not valid JSON",
	"GET {{host}}/\n[{{host}}]":                           "f:2: {{host}} is not a number",
	"GET {{host}}/\n<a/>":                                 "f:2: twinlap does not find the end of bare XML",
	"GET {{host}}/\n```graphql\n{a}\n```":                 "f:2: twinlap has no kind of multiline",
	"GET {{host}}/\nfile,other;":                          "f:2: no such file",
	"GET {{host}}/\n[Asserts]":                            "f:2: [Asserts] is no section that can stand here",
	"GET {{host}}/\nHTTP/3 200":                           "f:2: write a response as",
	"GET {{host}}/\nHTTP *\n[Asserts]\nxpath \"/\" == 1":  `f:4: twinlap has no query "xpath"`,
	"GET {{host}}/\nHTTP *\n[Asserts]\nbody toHex exists": `f:4: twinlap has no filter or predicate "toHex"`,
	"GET {{host}}/\nHTTP *\n[Asserts]\nstatus == 1 2":     "f:4: there is more on this line",
	"GET {{host}}/\nHTTP *\n[Captures]\na: jsonpath \"\"": "f:4: this is not a JSONPath",
	"GET {{host}}/\nHTTP *\n[Captures]\na: body toDate":   `f:4: twinlap has no filter "toDate"`,
	"GET {{host}}/\nHTTP *\n# @cookie_storage_clear":      "f:3: twinlap has no @cookie_storage",
}

func TestRefusalsNameTheirLine(t *testing.T) {
	for text, want := range refusals {
		if _, err := parse(text); err == nil || !strings.HasPrefix(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s\ngot  %v\nwant %s", text, err, want)
		}
	}
}

// FuzzWalk checks that any file is refused with a line or can be walked, whatever the response.
func FuzzWalk(f *testing.F) {
	for _, examples := range []map[string]string{requests, refusals} {
		for text := range examples {
			f.Add(text, "200")
		}
	}
	for _, assert := range passing {
		f.Add("GET {{host}}/\nHTTP *\n[Captures]\ncaptured: status\n[Asserts]\n"+assert+"\nGET {{host}}/{{captured}}", document)
	}
	located := regexp.MustCompile(`^f(:\d+: | has no request)`)
	f.Fuzz(func(t *testing.T, text, response string) {
		script, err := parse(text)
		if err == nil {
			_, err = walk(script, response)
		}
		if err != nil && !located.MatchString(err.Error()) {
			t.Fatal(err)
		}
	})
}
