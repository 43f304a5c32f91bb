package load

import (
	"net/http"
	"testing"
	"time"
)

func TestCounterRunsOnAcrossGenerators(t *testing.T) {
	everyWay(t, func(w way) {
		for _, servers := range []int{1, 2} {
			var values, turns paths
			var urls []string
			for range servers {
				urls = append(urls, w.serve(func(_ int64, _ http.ResponseWriter, r *http.Request) {
					values.add(r.URL.Path)
					turns.add(r.URL.RawQuery)
				}).URL)
			}
			options := w.options()
			options.Counter = new(Counter)
			var generators []*Generator
			for _, name := range []string{"a", "b"} {
				plan := w.plan("", 6, Pace{})
				plan.Templates, plan.Targets = true, []Target{
					{URL: urls[0] + "/{{counter}}?" + name + "0"},
					{URL: urls[servers-1] + "/{{counter}}?" + name + "1"},
					{URL: urls[0] + "/{{counter}}?" + name + "2"},
				}
				generators = append(generators, w.generator(plan, options))
			}
			var total Tally
			const length = 5 * time.Millisecond
			for _, pace := range []Pace{{Requests: 7}, {Duration: length}, {Requests: 1}, {Duration: length, Rate: Steady(1000)}, {Requests: 1}} {
				for _, g := range generators {
					w.slice(g, pace, &total)
				}
			}
			values.Lock()
			w.equal("distinct values", int64(len(values.counts)), total.Sent)
			values.Unlock()
			if servers == 1 {
				values.wantCounters(w, total.Sent)
			}
			for _, name := range []string{"a", "b"} {
				if ahead := turns.count(name+"0") - turns.count(name+"2"); ahead != 0 && ahead != 1 {
					w.Errorf("uneven turns: %v", turns.counts)
				}
			}
		}
	})
}
