package load

import (
	"maps"
	"net/http"
	"strconv"
	"testing"

	"github.com/twinlap/twinlap/internal/load/media"
)

func TestContentTypes(t *testing.T) {
	everyWay(t, func(w way) {
		s := w.serve(func(n int64, rw http.ResponseWriter, _ *http.Request) {
			rw.Header()["Content-Type"] = [][]string{{"Text/HTML; charset=utf-8"}, nil, {"text/html"}, {"application/json"}}[n/5%4]
		})
		for asked, want := range map[bool]map[string]int64{false: nil, true: {"text/html": 40, "application/json": 20, "": 20}} {
			options := w.options()
			options.ContentTypes = asked
			g := w.generator(w.plan(s.URL, 4, Pace{}), options)
			var total Tally
			w.slice(g, Pace{Requests: 40}, &total)
			w.slice(g, Pace{Requests: 40}, &total)
			if !maps.Equal(total.ContentTypes, want) {
				w.Errorf("got %v, want %v", total.ContentTypes, want)
			}
			total.Reset()
			w.equal("types after a reset", int64(len(total.ContentTypes)), 0)
		}
	})
}

func TestMergedContentTypesAreBounded(t *testing.T) {
	var total Tally
	for i := range 100 {
		total.Merge(&Tally{ContentTypes: map[string]int64{strconv.Itoa(i): 1}})
	}
	if len(total.ContentTypes) > media.Most+1 || sum(total.ContentTypes) != 100 {
		t.Errorf("got %v", total.ContentTypes)
	}
}
