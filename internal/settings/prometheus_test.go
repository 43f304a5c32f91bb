package settings

import "testing"

func TestMetricsStayOnLoopbackUnlessAHostIsGiven(t *testing.T) {
	for text, want := range map[string]string{
		"9464": "127.0.0.1:9464", ":9464": "127.0.0.1:9464", "0": "127.0.0.1:0", "0.0.0.0:1": "0.0.0.0:1", "[::1]:1": "[::1]:1",
		"": "", ":": "", "localhost": "", "70000": "", "::1": "", "http://localhost:9464": "", "me@host:1": "",
	} {
		if got, err := parseListenAddress(text); got != want || (err != nil) != (want == "") {
			t.Errorf("%q: got %q, %v; want %q", text, got, err, want)
		}
	}
}
