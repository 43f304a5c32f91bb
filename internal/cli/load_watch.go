package cli

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/twinlap/twinlap/internal/debugpages"
	"github.com/twinlap/twinlap/internal/load"
	"github.com/twinlap/twinlap/internal/prometheus"
	"github.com/twinlap/twinlap/internal/report"
	"github.com/twinlap/twinlap/internal/result"
	"github.com/twinlap/twinlap/internal/settings"
)

const (
	// saveEvery bounds what a killed run loses. Early on, a run is saved each time its
	// elapsed time doubles, so that "twinlap report" soon finds it.
	firstSave, saveEvery = time.Second, 10 * time.Second
	// chartEvery keeps the CPU cost of drawing the chart negligible.
	chartEvery = time.Second
)

// loadWatcher shows a load run while it goes, saves it, and looks inside the server.
type loadWatcher struct {
	settings *settings.Load
	metrics  *prometheus.Metrics
	progress *progress
	out      *output
	// blank is the run without a result; each save fills in a copy.
	blank result.Run
	// poller is nil without --debug, and server until it has a reading.
	poller *debugpages.Poller
	server *result.Server

	chart                   []string
	started, charted, saved time.Time
	// A slow disk or a stopped terminal would block the load, and agents would time out.
	// So writes happen in the background, and one is skipped if the last has not finished.
	showing, saving errgroup.Group
}

func newLoadWatcher(ctx context.Context, l *settings.Load, plan load.Plan, metrics *prometheus.Metrics, progress *progress, out *output) *loadWatcher {
	w := &loadWatcher{settings: l, metrics: metrics, progress: progress, out: out, blank: *out.newRun()}
	w.showing.SetLimit(1)
	w.saving.SetLimit(1)
	if l.Debug != nil {
		w.poller = l.Debug.Poll(ctx, plan.Duration)
	}
	w.started = time.Now()
	w.charted, w.saved = w.started, w.started
	return w
}

// watch is called after each snapshot.
func (w *loadWatcher) watch(r *load.Recorder) {
	p := r.Progress()
	var notices []string
	if w.poller != nil {
		if reading, ok := w.poller.Next(p.Elapsed); ok {
			first := w.server == nil
			r.AddReading(reading)
			if w.server = r.Server(); first { // Report a wrong --debug address now, not at the end.
				notices = report.ServerWarnings(w.server)
			}
			w.metrics.SetServer(w.server)
		}
	}
	w.show(r, p, notices)
	if time.Since(w.saved) >= min(max(w.saved.Sub(w.started), firstSave), saveEvery) {
		w.save(r)
	}
}

func (w *loadWatcher) show(r *load.Recorder, p load.Progress, notices []string) {
	status := loadStatus(p)
	if !w.progress.terminal {
		status += report.ServerStatus(w.server)
	} else if time.Since(w.charted) >= chartEvery {
		w.chart, w.charted = report.LiveChart(r.Timeline(), w.server, terminalWidth(os.Stderr)-1), time.Now()
	}
	chart := w.chart
	w.showing.TryGo(func() error {
		for _, text := range notices {
			w.progress.line("twinlap: " + text)
		}
		w.progress.statusWithChart(status, chart)
		return nil
	})
}

func (w *loadWatcher) save(r *load.Recorder) {
	run := w.blank
	run.Load, w.saved = r.Result(), time.Now()
	run.FullTable, run.Warnings = w.settings.Latencies, loadWarnings(w.settings, run.Load)
	w.saving.TryGo(func() error { return w.out.save(&run) })
}

func (w *loadWatcher) stepped(s result.Step) {
	verdict := "passed"
	if !s.Passed {
		verdict = "failed: " + strings.Join(s.Tripped, ", ")
	}
	w.progress.line(fmt.Sprintf("%s a second %s", report.Rate(s.Asked), verdict))
}

// close waits for background writes, so that none can overwrite the final save.
func (w *loadWatcher) close() {
	if w.poller != nil {
		w.poller.Close()
	}
	_, _ = w.showing.Wait(), w.saving.Wait() // The last save tries again, and reports.
}

func loadStatus(p load.Progress) string {
	position := report.Elapsed(p.Elapsed.Seconds())
	if p.Asked.Requests > 0 {
		position += fmt.Sprintf("  %s of %s", report.Count(p.Done), report.Count(p.Asked.Requests))
	} else {
		position += " of " + report.Elapsed(p.Asked.Duration.Seconds())
	}
	recent := report.Rate(p.Rate) + "/s"
	if p.P50 != nil {
		// A narrow terminal cuts off the end.
		recent += fmt.Sprintf("  p99 %s  p50 %s", report.Seconds(*p.P99), report.Seconds(*p.P50))
	}
	return fmt.Sprintf("%s  %s failed  last %s: %s", position, report.Count(p.Failed), report.Elapsed(load.RecentLength.Seconds()), recent)
}
