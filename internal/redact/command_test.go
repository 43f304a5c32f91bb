package redact

import "testing"

func TestCommand(t *testing.T) {
	for _, line := range []string{
		"gzip -1 <big", "{bin} check testdata/parser/big.json", "sha256sum 'big' | sort -n >/dev/null 2>&1",
		"GOGC=400 python3 app.py $HOME", "sleep 0.1; ./tool-v2 --jobs=4 ''",
	} {
		if got := Command(line); got != line {
			t.Errorf("%s became %s", line, got)
		}
	}
	for line, want := range map[string]string{
		"API_TOKEN=opensesame tool <in":                "API_TOKEN=REDACTED tool <in",
		"tool --password tulip|wc":                     "tool --password REDACTED|wc",
		`curl -H "Authorization: Bearer abc" -u me:pw`: "curl -H REDACTED -u REDACTED",
		"curl 'https://me:pw@example.com/a'":           "curl https://me:REDACTED@example.com/a",
		"tool 'an open quote; with words":              "tool REDACTED",
	} {
		if got := Command(line); got != want {
			t.Errorf("%s became %s, want %s", line, got, want)
		}
	}
}
