package study

import (
	"strconv"
	"strings"
	"testing"

	"github.com/twinlap/twinlap/internal/build"
	"github.com/twinlap/twinlap/internal/result"
)

func TestSample(t *testing.T) {
	for _, test := range []struct {
		commits, relatedEvery int
		want                  string
	}{
		{3, 1, "1 2 3"},
		{11, 1, "1 2 3 4 5 6 7 8 9 10 11"},
		{100, 30, "30 60 90 100"},
		{100, 1000, "100"},
		{110, 1, "10 20 v1 40 50 60 70 80 90 100 110"},
	} {
		var commits []build.Commit
		related := map[string]bool{}
		for n := 1; n <= test.commits; n++ {
			commits, related[strconv.Itoa(n)] = append(commits, build.Commit{Hash: strconv.Itoa(n)}), n%test.relatedEvery == 0
		}
		var h result.History
		addSample(&h, commits, map[string]string{"23": "v1"}, related)
		var names []string
		for _, r := range h.Revisions {
			names = append(names, r.Name)
		}
		if got := strings.Join(names, " "); got != test.want || len(names)+h.Unrelated+h.Unsampled != test.commits {
			t.Errorf("%+v: got %s, and %d unrelated, %d unsampled", test, got, h.Unrelated, h.Unsampled)
		}
	}
}
