package redact

import (
	"slices"
	"strings"
	"testing"
)

func TestArgsHideCredentials(t *testing.T) {
	const secret = "hunter2"
	for _, line := range []string{
		"-H|Authorization: Bearer *", "-HX-Odd-Name:*", "-kH|Cookie: a=*", "-H=X-Key: *", "--header=X-Api-Key: *", "--header|*",
		"http://me:*@a.test/", "me:*@a.test/x", "http://me:a@*@a.test/", "https://*@a.test", "a.test/?x=1&api_key=*&y=2", "a.test/?accessToken=*",
		"a.test/?next=/in?token=*", "--nats|nats://*@a.test:4222,nats://me:*@b.test", "--nats=nats://me:*@a.test", "--nats|nats://a.test,me:*@b.test",
		"--variant|a=DB_PASSWORD=* GOGC=50", "--variant=a=DSN=postgres://me:*@db/x", "--variant|a=PGPASSWORD='x *'",
		"--variant|a=-ldflags=-X=main.token=*", "--variant|a=-- --password *", "--variant|a=DSN=me:*@tcp(db)/x", "--variant|a=DSN='host=db password=*'",
		"-b|{\"pin\":\"*\"}", "--body=*", "-b*", "--setup|curl -u me:* $URL", "--prepare|TOKEN=* make",
		"--arg|-token|--arg|*", "--arg=--secret|--arg=*", "--arg|--password=*", "--arg=--password=*", "--|-token|*",
	} {
		args := strings.Split(strings.ReplaceAll(line, "*", secret), "|")
		if got := Args(args); len(got) != len(args) || strings.Contains(strings.Join(got, " "), secret) {
			t.Errorf("%q became %q", args, got)
		}
	}
}

func TestArgsKeepTheRest(t *testing.T) {
	args := []string{
		"bench", "--base", "HEAD@{1}", "--bench", "Token/key=5", "--by", "key", "--vs", "Auth", "--variant", "token=GOGC=400 -tags=fast",
		"--bench-from", "head", "-H", "Content-Type: text/plain", "--key", "client.pem", "-k", "-l", "localhost:8080/@me?author=x&keyboard=y",
		"example.com/mod@v1.2.3", "./auth", "--fail-on", "p99>=20ms", "-c", "10", "--", "-benchtime=1x",
	}
	if got := Args(args); !slices.Equal(got, args) {
		t.Errorf("got  %q\nwant %q", got, args)
	}
}

func TestScrubRemovesWhatWasHidden(t *testing.T) {
	var s Secrets
	s.Args([]string{"-H", "Authorization: Bearer abc.def", "-H", "X-Mode: fast", "http://me:p%40ssword@a.test/", "--variant", "a=SECRET=1"})
	got := s.Scrub("fast 1: bad token abc.def for me:p@ssword")
	if want := "fast 1: bad token REDACTED for me:REDACTED"; got != want {
		t.Errorf("got %q", got)
	}
}

func TestTokensInURLsAreHidden(t *testing.T) {
	for url, secret := range map[string]string{
		"https://a.test/services/T0001/B0001/*": "kQzXbTfRwLpNvYhGdJsMcAeU",
		"a.test/bot123456:*/send":               "ABC-DEF1234ghIkl-zyx57W2v1u123ew11",
		":8080/ping/*?x=1":                      "3f2b8c1e-9d4a-4e7b-a6c5-0f1e2d3c4b5a",
		"/feed/*.xml":                           "9f86d081884c7d659a2feaa0c55ad015",
		"a.test?k=*":                            "9f86d081884c7d659a2feaa0c55ad015",
		"https://*:x@a.test/":                   "9f86d081884c7d659a2feaa0c55ad015",
		"a.test/webhook/*":                      "hunter2222",
		"a.test/api-key/*/users":                "hunter2222",
	} {
		url = strings.Replace(url, "*", secret, 1)
		var s Secrets
		shown := append(s.Args([]string{"load", "-k", url}), URL(url), Text("HOOK=http://b.test/"+url), s.Scrub(secret))
		if strings.Contains(strings.Join(shown, " "), secret) || URL(URL(url)) != URL(url) {
			t.Errorf("%s became %q", url, shown)
		}
	}
	if a, b := URL("/users/9f86d081884c7d659a2f"), URL("/users/9f86d081884c7d659a2e"); a == b {
		t.Errorf("two URLs both became %s", a)
	}
}

func TestOrdinaryURLsAreKept(t *testing.T) {
	args := []string{
		"http", "--out", "/tmp/9f86d081884c7d659a2f", "--base", "9f86d081884c7d659a2f", "http://a1b2c3d4e5f6a7b8c9.test/users-structure-v2",
		"/shop.v1.OrderService/ListOrdersByCustomerId", "/auth/callback", "/session/42", "/orders/12345678901234567890?at=2026-01-02T03:04:05Z",
		"/items/{{uuid}}", "/%E4%B8%AD%E6%96%87%E4%B8%AD%E6%96%87",
	}
	if got := Args(args); !slices.Equal(got, args) {
		t.Errorf("got  %q\nwant %q", got, args)
	}
}
