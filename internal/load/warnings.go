package load

import (
	"fmt"
	"math"
	"os"
	"strings"

	"github.com/twinlap/twinlap/internal/result"
)

// Warnings lists what a reader of the result must know, each with what to do about it.
func Warnings(r *result.Load) []string {
	warnings := []string{}
	warn := func(format string, args ...any) { warnings = append(warnings, fmt.Sprintf(format, args...)) }
	if r.Incomplete {
		warn("An agent was lost, so its last requests are missing from these numbers. Check the agents and run again.")
	}
	if r.OnlyRedirects {
		warn("Every answer was a redirect, which is not followed, so the page itself was not loaded. " +
			"Check the URL, or log in with -H. If redirects are what you measure, give --expect-status 3xx.")
	}
	if r.CutUploads > 0 {
		warn("%d requests were answered with success before their body was sent, and the server did not take the rest. "+
			"They count as ok; check that it is meant to ignore the body.", r.CutUploads)
	}
	if r.Suspended > 0 {
		warn("twinlap was suspended for %.1f s. That time is left out of all figures, but the server had a rest. Run again if that matters.", r.Suspended)
	}
	if s := r.Streams; s != nil && s.Events == 0 && r.Requests.OK > 0 {
		warn("No event arrived. A server-sent event needs a data line and then a blank one. Check the URL, or leave out --stream.")
	}
	counts, rate, noun := r.Paced()
	if counts.Unsent > 0 {
		cause := fmt.Sprintf("all %d connections were busy. Raise -c, or lower --rate.", r.Asked.Connections)
		if r.Generator.Limited {
			cause = "the generator could not keep up."
		}
		warn("Asked for %.1f %ss a second and reached %.1f. %d were due and never sent, because %s", r.Asked.Rate, noun, rate, counts.Unsent, cause)
	}
	// With a count and no time limit, a backlog is sent late rather than never.
	const behind = 0.9
	if a := r.Asked; a.Seconds == 0 && counts.Sent == a.Requests && float64(a.Requests) < behind*a.Rate*r.Seconds {
		warn("Asked for %.1f %ss a second and reached %.1f, so the run took longer than planned. If all %d connections were busy, raise -c.",
			a.Rate, noun, rate, a.Connections)
	}
	// The rate is taken over the wait for the last responses too, however few they are.
	if a := r.Asked; a.Seconds > 0 {
		if ok, seconds := answered(r.Timeline, 0, a.Seconds); r.Seconds > seconds && r.Rate < behind*ok/seconds {
			warn("The last requests took until %.1f s to end, and the rate covers that wait. In the first %.1f s it was %.1f a second. "+
				"Lower -t, or raise -d.", r.Seconds, seconds, ok/seconds)
		}
	}
	if r.Generator.Limited {
		warn("The generator was the limit: it was busy or denied a core %.0f%% of the time, so the server may be faster than this. "+
			"Give twinlap more cores of its own, or use --agents.", 100*r.Generator.Busy)
	}
	// Below a millisecond, lateness is the ordinary cost of waking up.
	const noticeable, share = 1e-3, 0.25
	if late := r.Generator.Lateness; late != nil && !r.Generator.Limited && r.Latency.P99 != nil && *late.P99 > max(noticeable, share**r.Latency.P99) {
		warn("The generator was late: 1%% of requests left over %.1f ms after they could have, and the latencies include that. "+
			"Give twinlap a core of its own.", *late.P99*1e3)
	}
	if n := r.Errors[classFiles]; n > 0 {
		warn("%d requests failed because this client ran out of open files, with %d connections. Raise 'ulimit -n', or lower -c.", n, r.Asked.Connections)
	}
	if n := r.Errors[classPorts]; n > 0 {
		warn("%d requests failed because this client ran out of local ports%s, after %d reconnects. Keep connections alive, or lower the rate or -c.",
			n, portRange(), r.Reconnects)
	}
	if strings.Contains(r.ErrorExamples[classTLS], "failed to verify certificate") {
		warn("The server's certificate was not accepted. Name its authority with --cacert, or skip the check with -k.")
	}
	if s := r.Search; s != nil && s.Rate != nil {
		if text := searchWarning(r); text != "" {
			warn("%s", text)
		}
	}
	return warnings
}

// searchWarning says when something other than the server may have ended a search that found a rate.
func searchWarning(r *result.Load) string {
	found, quickest := *r.Search.Rate, math.Inf(1)
	var above *result.Step // the lowest that failed
	for i, step := range r.Search.Steps {
		if step.Asked > found && (above == nil || step.Asked <= above.Asked) {
			above = &r.Search.Steps[i]
		}
		if step.Passed && step.Latency.Mean != nil {
			quickest = min(quickest, *step.Latency.Mean)
		}
	}
	// Not the best step's latency: near its limit, a server fills any number of connections.
	carried := float64(r.Asked.Connections*r.Asked.Pipeline) / quickest / requestsEach(r)
	_, _, noun := r.Paced()
	const nearly = 0.8
	switch {
	case above == nil:
		return fmt.Sprintf("No rate above %.0f a second was tried, so the maximum may be higher. Widen --rate, or let the search finish.", found)
	case above.Limited && !r.Generator.Limited:
		return fmt.Sprintf("The generator was the limit at %.0f a second, so the server may take more. Give twinlap more cores of its own, or use --agents.", above.Asked)
	case found > nearly*carried:
		return fmt.Sprintf("At this server's best latency, %d connections carry only about %.0f %ss a second, so the server may take more. Raise -c.",
			r.Asked.Connections, carried, noun)
	}
	return ""
}

// portRange is empty where the system does not publish it.
func portRange() string {
	text, _ := os.ReadFile("/proc/sys/net/ipv4/ip_local_port_range")
	if ends := strings.Fields(string(text)); len(ends) == 2 {
		return fmt.Sprintf(" (%s to %s)", ends[0], ends[1])
	}
	return ""
}
