package redact

import (
	"slices"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"
)

// forget gives a test a process that has hidden nothing yet.
func forget() { hidden.texts, hidden.always = map[string]bool{}, nil }

func split(t *testing.T, line string) []string {
	t.Helper()
	words, err := shellquote.Split(line)
	if err != nil {
		t.Fatal(err)
	}
	return words
}

func TestSettingsHideWhatIsNotKnownToBeHarmless(t *testing.T) {
	for line, want := range map[string]string{
		"AUTH_TOKEN='Bearer xyz' GOGC=50":                  "AUTH_TOKEN=* GOGC=50",
		"PIN=1234 STRIPE_KEY=plain CREDS=abc":              "PIN=* STRIPE_KEY=* CREDS=*",
		`CONFIG='{"a":1}' ODD=hunter2 WORDS='a b'`:         "CONFIG=* ODD=* WORDS=*",
		"PHRASE=correct-horse-battery":                     "PHRASE=*",
		"CARD=4111111111111111 DSN=me:pw@tcp(db)":          "CARD=* DSN=*",
		"GOPROXY=https://me:pw@a.test GOOGLE=a1b2c3d4":     "GOPROXY=* GOOGLE=*",
		"'-ldflags=-X main.k=v' GOFLAGS=-ldflags=-X=a.b=c": "-ldflags=* GOFLAGS=*",
		"-- --password sesame -token -abc secret sesame":   "-- --password * -token * secret *",
		"-- -phunter2 c2VjcmV0Zg== -tags=a1b2c3d4":         "-- * * -tags=*",
	} {
		if got := strings.Join(Settings(split(t, line)), " "); got != strings.ReplaceAll(want, "*", Mask) {
			t.Errorf("%s became %s", line, got)
		}
	}
}

func TestSettingsKeepWhatIsHarmless(t *testing.T) {
	words := split(t, "GOGC=off GOMEMLIMIT=512MiB GODEBUG=gctrace=1,madvdontneed=1 GOAMD64=v3 'GOFLAGS=-tags=a -mod=mod' MODE=fast-path EMPTY= "+
		"N=1000 DATA=./testdata/big.json -race '-gcflags=all=-N -l' '-ldflags=-s -w' -pgo=cpu.pprof -- "+
		"-listen=127.0.0.1:{port} -addr localhost:8080 -db={dir}/app.db -v serve --wait 1.5s -test.benchtime=100x -enc=utf8")
	if got := Settings(words); !slices.Equal(got, words) {
		t.Errorf("got  %q\nwant %q", got, words)
	}
}

func TestEchoesAreHidden(t *testing.T) {
	forget()
	t.Setenv("DATABASE_URL", "postgres://me:inherited@db/x")
	t.Setenv("UNFORESEEN", "9f86d081884c7d659a2f")
	Settings([]string{"DB_PASSWORD=swordfish", `ODD=it's "a <secret>`})
	Header("Authorization", "Bearer xyz")
	Header("X-Auth", "Basic bWU6b3BlbnNlc2FtZQ==")
	Header("Cookie", "a=1; b=c4rd1nals99")
	URL("http://me:p%40ssword@a.test/?q=two+h1dden77")
	HideBytes([]byte(`{"user":"ann","password":"p@ss w0rd","note":"k9x2m4q8"}`))
	for text, want := range map[string]string{
		"bad swordfish, not swordfishes":       "bad *, not swordfishes",
		`got "it's \"a <secret>"`:              `got "*"`,
		`got "it's \"a \u003csecret\u003e"`:    `got "*"`,
		"refused xyz and opensesame":           "refused * and *",
		"got%20c4rd1nals99\\nk9x2m4q8":         "got%20*\\n*",
		"me:p@ssword asks for two h1dden77":    "me:* asks for *",
		"ann gave p@ss w0rd":                   "ann gave *",
		"login inherited 9f86d081884c7d659a2f": "login * *",
		// These were never given.
		"map[Authorization:[Bearer tr0ub4dor33]]":        "map[Authorization:[Bearer *]]",
		`{"api_key":"open door","status code": 500}`:     `{"api_key":"*","status code": 500}`,
		"dial redis://:letmein@db; password=abracadabra": "dial redis://:*@db; password=*",
	} {
		if got := Output(text); got != strings.ReplaceAll(want, "*", Mask) {
			t.Errorf("%s became %s", text, got)
		}
	}
}

func TestAValueThatContainsAnotherIsMaskedWhole(t *testing.T) {
	forget()
	t.Cleanup(forget)
	FromEnvironment("AUTH_USER", "alice")
	FromEnvironment("API_TOKEN", "alice-sesame")
	if got := URL("/in/alice-sesame"); got != "/in/"+Mask {
		t.Errorf("got %s", got)
	}
}

func TestOrdinaryWordsStayReadable(t *testing.T) {
	forget()
	t.Setenv("XDG_SESSION_CLASS", "user")
	t.Setenv("DESKTOP_SESSION", "ubuntu")
	t.Setenv("TOKENIZERS_PARALLELISM", "false")
	t.Setenv("SSH_AUTH_SOCK", "/run/user/1000/agent1234567")
	Settings([]string{"SESSION_STORE=memory"})
	Header("X-Mode", "fast")
	HideBytes([]byte(`{"table":"users","count":100000}`))
	const text = "GET /users: no such table: users for user on ubuntu: false; fast path out of memory after 100000 in /run/user/1000\n" +
		"auth: failed to open users.db\ntoken: expired\nstatus code: 500\ngoroutine 1 [running]: main.f(0xc000012345)"
	if got := Output(text); got != text {
		t.Errorf("got\n%s", got)
	}
}

func TestSecretsInURLsAreHidden(t *testing.T) {
	for url, secret := range map[string]string{
		"https://a.test/services/T0001/B0001/*": "kQzXbTfRwLpNvYhGdJsMcAeU",
		"a.test/bot123456:*/send":               "ABC-DEF1234ghIkl-zyx57W2v1u123ew11",
		":8080/ping/*?x=1":                      "3f2b8c1e-9d4a-4e7b-a6c5-0f1e2d3c4b5a",
		"/feed/*.xml":                           "9f86d081884c7d659a2feaa0c55ad015",
		"/in/*":                                 "made33up",
		"a.test?k=*":                            "9f86d081884c7d659a2feaa0c55ad015",
		"a.test?unforeseen=*&y=2":               "hunter2",
		"a.test/?next=/in?token=*":              "sesame",
		"a.test/#access_token=*":                "sesame",
		"https://*:x@a.test/":                   "9f86d081884c7d659a2feaa0c55ad015",
		"https://*@a.test/":                     "sesame",
		"me:*@a.test/":                          "a@sesame",
		"http://me:*@a.test/":                   "open/sesame",
		"a.test/webhook/*":                      "hunter2222",
		"a.test/api-key/*/users":                "hunter2222",
	} {
		forget()
		url = strings.Replace(url, "*", secret, 1)
		if shown := URL(url); strings.Contains(shown+Known(url), secret) || !strings.Contains(shown, Mask) || URL(shown) != shown {
			t.Errorf("%s became %s, and is echoed as %s", url, shown, Known(url))
		}
	}
	if a, b := URL("/users/9f86d081884c7d659a2f"), URL("/users/9f86d081884c7d659a2e"); a == b {
		t.Errorf("two URLs both became %s", a)
	}
}

func TestOrdinaryURLsAreKept(t *testing.T) {
	for _, url := range []string{
		"http://a1b2c3d4e5f6a7b8c9.test/users-structure-v2", "localhost:8080/@me?author=x&keyboard=y&debug", "/shop.v1.OrderService/ListOrdersByCustomerId",
		"/auth/callback", "/session/42", "/orders/12345678901234567890?at=2026-01-02T03:04:05Z", "/reports/report2024?sort=createdAt",
		"/items/{{uuid}}?n={{random 1 100}}", "/%E4%B8%AD%E6%96%87%E4%B8%AD%E6%96%87", "/städte?q=köln", "/api-v1-users-v2-list",
	} {
		if got := URL(url); got != url {
			t.Errorf("%s became %s", url, got)
		}
	}
}

// FuzzOutput checks that a credential is hidden in any surroundings.
func FuzzOutput(f *testing.F) {
	f.Add(`{"a":"`, `\u00e9%2`)
	f.Fuzz(func(t *testing.T, before, after string) {
		forget()
		const secret = "Zq33madeup"
		Settings([]string{"TOKEN=" + secret, "--", before, after})
		URL(before + after)
		if got := Output(before + secret + after); strings.Contains(got, secret) {
			t.Errorf("got %q", got)
		}
	})
}
