package cli

import (
	"fmt"
	"strings"
	"testing"
)

func TestCurlsFlagsGetAHint(t *testing.T) {
	for line, want := range map[string]string{
		"load -X POST a.test":               "-m POST",
		"load -XPUT a.test":                 "-m POST",
		"http --request=PUT a.test b.test":  "-m POST",
		`load -d {"a":"hunter2"} a.test`:    "-b TEXT",
		"load -d a=hunter2 a.test":          "-b TEXT",
		"load -d@body.json a.test":          "-f FILE",
		"load --data-raw hunter2 a.test":    "-b TEXT",
		"load --json [1] a.test":            "-b TEXT",
		`http --data {"a":1} a.test b.test`: "-b TEXT",
		"http -d hunter2 a.test b.test":     "-b TEXT",
		"load -u me:hunter2 a.test":         "name:password@",
		"load -ume:hunter2 a.test":          "name:password@",
		"load -kL a.test":                   "redirects are not followed",
		"load -sS a.test":                   "leave it out",
		"load -m 10 a.test":                 "--timeout",
		"load -c 5 curl a.test -u hunter2":  "--targets",

		"load -d 10s -m POST -b -X a.test":   "",
		"load -b curl --json a.test/?a=b":    "",
		"load --json [::1]:80":               "",
		"load --json --rate=5 a.test":        "",
		"load -duration=5s --request 5":      "",
		"http --data testdata --arg -X -k /": "",
		"http -servr . -d 10s /":             "",
		"exec curl -X":                       "",
	} {
		words := strings.Fields(line)
		for _, c := range setUps() {
			if c.Name() != words[0] {
				continue
			}
			_, err := respell(c.Command, words[1:])
			if got := fmt.Sprint(err); (err == nil) != (want == "") || !strings.Contains(got, want) || strings.Contains(got, "hunter2") {
				t.Errorf("%s: got %v, want %q", line, err, want)
			}
		}
	}
}
