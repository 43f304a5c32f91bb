package httpbench

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/twinlap/twinlap/internal/load"
)

const (
	// failureLimit is the share of failed requests above which a variant is
	// invalid. Below it they bring a warning, and are never counted as work done.
	failureLimit = 0.01
	// A body of less than half the baseline's size counts as a different answer. A gap
	// of a few bytes does not, as in "ok" against "hello".
	smallerBody = 0.5
	fewBytes    = 8
)

// failures describes the failed requests of a tally.
func failures(t *load.Tally) error {
	var causes []string
	for _, class := range slices.Sorted(maps.Keys(t.Errors)) {
		f := t.Errors[class]
		causes = append(causes, fmt.Sprintf("%d × %s (%s)", f.Count, class, f.Example))
	}
	if t.Journeys.Sent > 0 {
		return journeyFailures(t, causes)
	}
	if len(t.Status) > 0 {
		causes = slices.Insert(causes, 0, "it answered "+describeMix(t.Status))
	}
	switch {
	case t.BodyMismatches > 0:
		causes = append(causes, fmt.Sprintf("%d bodies did not match --expect-body", t.BodyMismatches))
	case len(t.Errors) == 0:
		causes = append(causes, "if that is intended, list the statuses in --expect-status")
	}
	return fmt.Errorf("%d of %d requests failed: %s", t.Failed, t.OK+t.Failed, strings.Join(causes, "; "))
}

func describeMix[K cmp.Ordered](counts map[K]int64) string {
	var parts []string
	for _, key := range slices.Sorted(maps.Keys(counts)) {
		name := cmp.Or(fmt.Sprint(key), "none")
		if len(counts) == 1 {
			return name
		}
		parts = append(parts, fmt.Sprintf("%s (%s)", name, percent(float64(counts[key])/sum(counts))))
	}
	return strings.Join(parts, ", ")
}

func sum[K comparable](counts map[K]int64) (n float64) {
	for _, count := range counts {
		n += float64(count)
	}
	return n
}

// checkAnswers says why a variant's answers do not stand for the same work as
// the baseline's, or returns nil.
func (s Spec) checkAnswers(baseline, variant *account) error {
	if variant.OK == 0 || variant.Failed > 1 && float64(variant.Failed) > failureLimit*float64(variant.OK+variant.Failed) {
		return failures(&variant.Tally)
	}
	if mixesDiffer(baseline.Status, variant.Status) {
		verb := "answers"
		if variant.Redirects() > baseline.Redirects() {
			verb = "redirects: it answers"
		}
		return fmt.Errorf("it %s %s where the baseline answers %s, so the two do different work", verb, describeMix(variant.Status), describeMix(baseline.Status))
	}
	// A redirect, as to a login page, never reaches the code that is being compared.
	if s.Load.OnlyRedirected(&variant.Tally) {
		return fmt.Errorf("every answer is a redirect (%s), which is not followed; check the path, log in with --setup or -H, "+
			"or if that is intended, give --expect-status 3xx", describeMix(variant.Status))
	}
	if !s.AnySize && mixesDiffer(baseline.ContentTypes, variant.ContentTypes) {
		return fmt.Errorf("its Content-Type is %s where the baseline's is %s, so it gives another answer; if that is intended, give --any-size",
			describeMix(variant.ContentTypes), describeMix(baseline.ContentTypes))
	}
	if !s.AnySize && muchSmaller(variant, baseline) {
		return fmt.Errorf("its bodies have %.0f bytes where the baseline's have %.0f; if that is intended, give --any-size", variant.bodySize(), baseline.bodySize())
	}
	return nil
}

func muchSmaller(a, b *account) bool {
	return a.bodySize() < smallerBody*b.bodySize() && b.bodySize()-a.bodySize() > fewBytes
}

// mixesDiffer reports whether two distributions differ by more than sampling error.
func mixesDiffer[K comparable](a, b map[K]int64) bool {
	const standardErrors = 5
	na, nb := sum(a), sum(b)
	for _, key := range slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b)) {
		ca, cb := float64(a[key]), float64(b[key])
		gap, pooled := math.Abs(ca/na-cb/nb), (ca+cb)/(na+nb)
		if gap == 1 || gap > failureLimit+standardErrors*math.Sqrt(pooled*(1-pooled)*(1/na+1/nb)) {
			return true
		}
	}
	return false
}

func percent(fraction float64) string {
	if fraction < 0.095 {
		return fmt.Sprintf("%.2g%%", 100*fraction)
	}
	return fmt.Sprintf("%.0f%%", 100*fraction)
}
