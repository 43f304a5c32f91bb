package targets

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/twinlap/twinlap/internal/usage"
)

// show writes a list in one line for each target.
func show(list List) string {
	var lines []string
	for _, t := range list.Targets {
		line := t.Method + " " + t.URL
		for _, h := range t.Headers {
			line += " | " + h.Name + ": " + h.Value
		}
		if t.Body != nil {
			line += " | " + string(t.Body)
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

func sampleSource(t *testing.T) Source {
	t.Setenv("SAMPLE_MODE", "fast")
	s := Source{Name: "list", Dir: t.TempDir()}
	if err := os.WriteFile(filepath.Join(s.Dir, "body.txt"), []byte("{{id}}\r\nb"), 0o600); err != nil {
		t.Fatal(err)
	}
	return s
}

const form = " | Content-Type: " + formType + " | "

var copied = []struct{ name, text, want string }{
	{"Chrome", `curl --url 'https://a.test/x?f\[a\]=1' \
  -H 'content-type: application/json' \
  -b 'a=1; b=2' \
  -H 'x-empty;' \
  --data-raw $'{"it\'s":"100%s\u0021\\n\u0000"}' ;
curl 'http://a.test/y' -X 'DELETE' --insecure`,
		"POST https://a.test/x?f[a]=1 | content-type: application/json | x-empty:  | Cookie: a=1; b=2 | {\"it's\":\"100%s!\\n\x00\"}\nDELETE http://a.test/y"},
	{"Firefox", `curl 'http://a.test/?f[1-2]' --globoff --compressed -X POST -H 'Accept-Encoding: gzip' --data-binary $'a\041\x41\r\n'`,
		"POST http://a.test/?f[1-2] | Accept-Encoding: gzip" + form + "a!A\r\n"},
	{"Safari", "curl 'http://a.test/' \\\n-X 'PUT' \\\n-H 'Host: a.test' \\\n-H 'Content-Length: 99' \\\n--data-binary '{\n  \"a\": 1\n}'",
		"PUT http://a.test/" + form + "{\n  \"a\": 1\n}"},
	{"cmd.exe", `curl ^"http://a.test/?a=1^&b=^%^41^" ^
  -H ^"x: ^\^"it's^\^" ^$5^" ^
  --data-raw ^"^{^\^"a^\^":^\^"x^\^\n^\^"^

^}^" &
curl "http://a.test/?a^b&c"`, "POST http://a.test/?a=1&b=%41 | x: \"it's\" $5" + form + "{\"a\":\"x\\n\"\n}\nGET http://a.test/?a^b&c"},
	{"by hand", `$ curl -sS -ume:pw -A "${SAMPLE_MODE}\"\x" a.test/a\?b -d a=1 --data-urlencode 'b=x y&' -d @body.txt
curl -G -d a=1 'a.test/?b' # note
curl -I a.test
curl --json '{}' -H 'Accept:' a.test/{{counter}}
curl -d '' a.test`,
		"POST a.test/a?b | Authorization: Basic bWU6cHc= | User-Agent: fast\"\\x" + form + "a=1&b=x+y%26&{{id}}b\nGET a.test/?b&a=1\nHEAD a.test\n" +
			"POST a.test/{{counter}} | Content-Type: application/json | {}\nPOST a.test" + form},
	{".http", `@base = http://{{host}}/v1
@id = 1
// @id = 3
# @name first
{{base}}/users/{{ id }}
    ?q=a b
    &r={{%odd}} HTTP/1.1
# Accept: nothing
Authorization: Basic me pw

### second
@id=2
post {{base}}/users # note
Content-Type: application/json

{
  "id": {"n":{{id}}}, "mode": "{{$processEnv SAMPLE_MODE}}"
}

<> 2024-01-01.200.json
###
@host = a.test
@odd = é &
###
PUT /form
Host: b.test:443
Content-Type: application/x-www-form-urlencoded

a = 1 &
b=x y
&c={{$randomInt 1 5}}
###
POST /upload
Content-Type: multipart/form-data; boundary=B

--B

< ./body.txt
--B

<@ body.txt
--B--`,
		"GET http://a.test/v1/users/1?q=a%20b&r=%C3%A9%20%26 | Authorization: Basic bWU6cHc=\n" +
			"POST http://a.test/v1/users | Content-Type: application/json | {\n  \"id\": {\"n\":2}, \"mode\": \"fast\"\n}\n" +
			"PUT https://b.test:443/form" + form + "a=1&b=x%20y&c={{random 1 4}}\n" +
			"POST /upload | Content-Type: multipart/form-data; boundary=B | --B\r\n\r\n{{id}}\r\nb\r\n--B\r\n\r\n2\r\nb\r\n--B--\r\n"},
	{"one request with a body", "POST a.test/\nContent-Type: text/xml\n\n<a/>", "POST a.test/ | Content-Type: text/xml | <a/>"},
	{"vegeta's, with ### as a comment", "### reads\nGET a.test/a\n\nGET a.test/{{b}}", "GET a.test/a\nGET a.test/{{b}}"},
	{"URLs, with ### as a comment", "### reads\na.test/a\na.test/b", " a.test/a\n a.test/b"},
	{"HAR", `{
 "log": {"entries": [
  {"request": {"method": "GET", "url": "https://ads.test/", "headers": [{"name": "referer", "value": "https://a.test/page"}]}},
  {"request": {"method": "GET", "url": "https://www.a.test/", "cookies": [{"name": "a", "value": "1"}], "headers": [{"name": ":path", "value": "/"}]}},
  {"request": {"method": "POST", "url": "https://a.test:8443/", "postData": {"params": [{"value": {}}]}}},
  {"request": {"method": "GET", "url": "wss://a.test/"}},
  {"request": {"method": "GET", "url": "data:,http://a.test"}},
  {"request": {"method": "GET", "url": "https://a.test/logo"}, "_fromCache": "disk"},
  {"request": {"method": "POST", "url": "https://a.test/a", "headers": [{"name": "Content-Length", "value": "9"}], "postData": {"mimeType": "text/plain", "text": "é"}}},
  {"request": {"method": "POST", "url": "https://a.test/b", "postData": {"mimeType": "` + formType + `", "params": [{"name": "a", "value": "x y"}]}}}
]}}`, "GET https://www.a.test/ | Cookie: a=1\nPOST https://a.test/a | Content-Type: text/plain | é\nPOST https://a.test/b" + form + "a=x+y"},
}

func TestCopiedRequestsReadAlikeHoweverSaved(t *testing.T) {
	source := sampleSource(t)
	for _, c := range copied {
		utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(c.text)
		for form, text := range map[string]string{
			"clean": c.text, "byte-order mark": "\ufeff" + c.text, "UTF-16": utf16, "CRLF": strings.ReplaceAll(c.text+"\n", "\n", "\r\n"),
			"blank lines around": "\n \n" + c.text + "\n\n", "loose breaks": strings.ReplaceAll(c.text, " \\\n", " \\ \n\n"),
		} {
			if list, err := source.Read(strings.NewReader(text)); err != nil || show(list) != c.want {
				t.Errorf("%s, %s: %v\n got %q\nwant %q", c.name, form, err, show(list), c.want)
				break
			}
		}
	}
}

func TestWhatIsNotSupportedIsRefusedWithItsLine(t *testing.T) {
	const entry = "{\"log\": {\"entries\": [\n\n"
	source := sampleSource(t)
	for text, want := range map[string]string{
		"curl a.test \\\n -s \\\n -sL":                                                     "redirects are not followed",
		"curl a.test \\\n -s \\\n --proxy-user=me:hunter2":                                 "--proxy-user is not supported",
		"curl a.test \\\n -s \\\n -zhunter2":                                               "-z is not supported",
		"curl a.test \\\n -s \\\n -b hunter2.txt":                                          "file of cookies",
		"curl a.test \\\n -s \\\n -u hunter2":                                              "ask for the password",
		"curl a.test \\\n -s \\\n -d @missing":                                             "missing",
		"curl a.test \\\n -s \\\n -d \"$(cat hunter2)\"":                                   "only $NAME",
		"curl a.test \\\n -s \\\n -d ${SAMPLE_MODE:-hunter2}":                              "only $NAME",
		"curl a.test \\\n -s \\\n -d $SAMPLE_UNSET":                                        "$SAMPLE_UNSET is not set",
		"curl a.test \\\n -s \\\n -d 'hunter2":                                             "closing quote",
		"curl a.test ^\n -s ^\n -d %TOKEN%":                                                "variables",
		"curl a.test\n\ncurl a.test | jq":                                                  "pipe",
		"curl a.test\n\ncurl a.test/?a&b":                                                  "in quotes",
		"curl a.test\n\ncurl a.test/[1-5]":                                                 "ranges",
		"curl a.test\n\ncurl a.test -H Authorization: hunter2":                             "one URL",
		"curl a.test\n\nGET a.test":                                                        "expected curl",
		"curl https://a.test\n\ncurl -k https://a.test":                                    "--insecure",
		"curl a.test\n\ncurl a.test -d '\xe9'":                                             "UTF-8",
		"\n\nfetch(\"http://a.test/\")":                                                    "Copy as cURL",
		"###\nGET a.test\n> {% client.log() %}":                                            "--journey",
		"###\n\n< ./before.js\nGET a.test":                                                 "scripts",
		"###\n\n# @timeout 5\nGET a.test":                                                  "@timeout",
		"###\nGET a.test\nA: {{token}}":                                                    "{{token}} has no value",
		"@t = {{login.response.body.t}}\nGET a.test\nA: {{t}}":                             "another request",
		"@t = {{t}}\nGET a.test\nA: {{t}}":                                                 "defined by itself",
		"###\nGET a.test\nA: {{$timestamp}}":                                               "$timestamp",
		"###\nGET a.test\nAuthorization: Digest me hunter2":                                "Digest",
		"###\nPOST a.test\n{\"a\": \"hunter2\"}":                                           "blank line",
		"GET a.test HTTP/1.1\n\nGET a.test/b":                                              "###",
		"GET a.test HTTP/1.1\nA: b\nhttp://a.test/b":                                       "###",
		"GET a.test HTTP/1.1\n\nAuthorization: hunter2":                                    "remove the blank line",
		"GET a.test HTTP/1.1\n###\nCreate user":                                            "expected 'METHOD URL'",
		"GET a.test HTTP/1.1\n###\nGRPC a.test/a.B/C":                                      "--grpc",
		"GET a.test HTTP/1.1\n###\ncurl a.test":                                            "one format",
		"GET a.test HTTP/1.1\n###\nGET https://a.test HTTP/2":                              "--http2",
		entry + `{"request": hunter2`:                                                      "save the HAR again",
		entry + `{"request": {"url": 1}}]}}`:                                               "entry 1: expected a request",
		entry + `{"request": {"method": "PUT", "url": "http://a.test", "bodySize": 9}}]}}`: "whole body",
	} {
		_, err := source.Read(strings.NewReader(text))
		if got := fmt.Sprint(err); !usage.Is(err) || !strings.HasPrefix(got, "list:3: ") || !strings.Contains(got, want) || strings.Contains(got, "hunter2") {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestOnlyThePagesOwnHostIsLoaded(t *testing.T) {
	har := func(title string) string {
		return `{"log": {"pages": [{"title": "` + title + `"}], "entries": [
			{"request": {"method": "GET", "url": "http://ocsp.test/"}},
			{"request": {"method": "GET", "url": "http://a.test/", "headers": [{"name": "Accept", "value": "text/html"}, {"name": "Referer", "value": "http://search.test/"}]}},
			{"request": {"method": "GET", "url": "http://api.test:81/"}},
			{"request": {"method": "GET", "url": "ws://a.test/"}}]}}`
	}
	const all = "curl a.test/ -H 'Sec-Fetch-Dest: document';\ncurl ads.test/ -H 'sec-fetch-site: cross-site'"
	for _, c := range []struct{ text, hosts, loaded, said string }{
		{har("Shop"), "", "a.test", "api.test:81 (1), ocsp.test (1), since the page is on a.test"},
		{har("http://api.test:81/x"), "", "api.test:81", "WebSockets and tunnels (1)"},
		{har("Shop"), "API.test:81 https://a.test", "a.test api.test:81", "ocsp.test (1), which --target-host"},
		{har("Shop"), "all", "ocsp.test a.test api.test:81", ""},
		{har("Shop"), "api.test", "", "no request to --target-host api.test"},
		{har("http://b.test/"), "", "", "no request to its page's own host, b.test"},
		{all, "", "a.test", "ads.test (1)"},
		{"curl a.test/\ncurl b.test/", "", "a.test b.test", ""},
	} {
		list, err := Source{Name: "list", Hosts: strings.Fields(c.hosts)}.Read(strings.NewReader(c.text))
		var loaded []string
		for _, target := range list.Targets {
			loaded = append(loaded, hostOf(target.URL))
		}
		if said := fmt.Sprint(list.LeftOut, err); strings.Join(loaded, " ") != c.loaded || !strings.Contains(said, c.said) {
			t.Errorf("with hosts %q: loaded %v and said %s; want %s and %s", c.hosts, loaded, said, c.loaded, c.said)
		}
	}
}

func TestTheCommandLineMeetsTheFile(t *testing.T) {
	source := Source{Variables: map[string]string{"host": "b.test"}}
	list, err := source.Read(strings.NewReader("@host = a.test\nGET https://{{host}}/{{$guid}} HTTP/2"))
	if err != nil || show(list) != "GET https://b.test/{{uuid}}" || list.Switches != (Switches{HTTP2: true, Templates: true}) {
		t.Errorf("got %+v, %v", list, err)
	}
	list, err = Source{Switches: Switches{HTTP2: true}}.Read(strings.NewReader("curl -k https://a.test\ncurl --http2 a.test"))
	if err != nil || list.Switches != (Switches{HTTP2: true, Insecure: true}) {
		t.Errorf("got %+v, %v", list, err)
	}
}

func TestVariablesCannotFillTheMemory(t *testing.T) {
	text := "@v0 = " + strings.Repeat("x", 1<<20) + "\n"
	for i := range 9 {
		text += fmt.Sprintf("@v%d = %s\n", i+1, strings.Repeat(fmt.Sprintf("{{v%d}}", i), 300))
	}
	r := reader{held: maxBytes - 2<<20}
	if err := r.readHTTPFile(text + "GET a.test/{{v9}}"); err == nil || !strings.Contains(err.Error(), "over the limit") {
		t.Errorf("got %v", err)
	}
}
