package journey

import (
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestJarAgreesWithNetHTTP(t *testing.T) {
	urls := []string{"http://a.test/", "http://a.test/", "http://a.test:81/x/y", "https://a.test/", "http://b.a.test/"}
	attributes := []string{
		"Path=/", "Path=/; HttpOnly", "Path=/; Max-Age=600", "Path=/; Max-Age=0", "Path=/; Expires=Thu, 01 Jan 1970 00:00:00 GMT",
		"Path=/; Secure", "Path=/; Domain=a.test", "Path=/x", "",
	}
	rapid.Check(t, func(t *rapid.T) {
		var got jar
		want, _ := cookiejar.New(nil)
		for i := range 6 {
			u, _ := url.Parse(rapid.SampledFrom(urls).Draw(t, "url"))
			var pairs []string
			for _, c := range want.Cookies(u) {
				pairs = append(pairs, c.String())
			}
			if line := string(got.appendCookies(nil, u)); !slices.Equal(strings.Split(line, "; ")[1:], pairs) {
				t.Fatalf("got %q, want %q", line, pairs)
			}
			name, value, with := rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "name"), strings.Repeat("v", i), rapid.SampledFrom(attributes).Draw(t, "attributes")
			c, _ := http.ParseSetCookie(name + "=" + value + ";" + with)
			want.SetCookies(u, []*http.Cookie{c})
			got.set(u, name, value, with)
			if rapid.IntRange(0, 5).Draw(t, "clear") == 0 {
				got.clear()
				want, _ = cookiejar.New(nil)
			}
		}
	})
}
