package targets

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// AllHosts keeps every request, if it is among Source.Hosts.
const AllHosts = "all"

// hostOf is a URL's host, with its port unless that is HTTP's or HTTPS's own. It is
// empty for a bare path.
func hostOf(url string) string {
	u, _ := ParseURL(url)
	return strings.TrimSuffix(strings.TrimSuffix(u.Address, ":80"), ":443")
}

// pageHost finds, in what a browser sent, the host of the page that it showed.
func pageHost(recorded []Target) string {
	for _, t := range recorded {
		if kind := t.header("Sec-Fetch-Dest"); kind == "document" || kind == "" && strings.HasPrefix(t.header("Accept"), "text/html") {
			return hostOf(t.URL)
		}
		// The recording began after the page had loaded.
		for _, name := range []string{"Origin", "Referer"} {
			if from := t.header(name); strings.HasPrefix(from, "http") {
				return hostOf(from)
			}
		}
	}
	if len(recorded) == 0 {
		return ""
	}
	return hostOf(recorded[0].URL)
}

// wanted reports whether a URL is to be loaded, and counts it if not.
func (r *reader) wanted(url string) bool {
	named := r.source.Hosts
	if len(named) == 0 && r.page == "" || slices.Contains(named, AllHosts) {
		return true
	}
	host := hostOf(url)
	// A site and its www are one, and usually redirect to each other.
	isOwn := len(named) == 0 && strings.TrimPrefix(host, "www.") == strings.TrimPrefix(r.page, "www.")
	if isOwn || host == "" || slices.ContainsFunc(named, func(name string) bool { return hostOf(name) == host }) {
		return true
	}
	if r.others == nil {
		r.others = map[string]int{}
	}
	r.others[host]++
	return false
}

// keepOwnHosts drops the targets that are not wanted, and says so. Its errors are
// worded to follow the list's name.
func (r *reader) keepOwnHosts() error {
	r.Targets = slices.DeleteFunc(r.Targets, func(t Target) bool { return !r.wanted(t.URL) })
	for _, name := range r.source.Hosts {
		if name != AllHosts && !slices.ContainsFunc(r.Targets, func(t Target) bool { return hostOf(t.URL) == hostOf(name) }) {
			return fmt.Errorf("has no request to --target-host %s; what it has besides goes to %s", cmp.Or(hostOf(name), "that"), cmp.Or(counted(r.others), "no other host"))
		}
	}
	switch {
	case len(r.others) == 0:
	case len(r.Targets) == 0:
		return fmt.Errorf("has no request to its page's own host, %s: name yours with --target-host, of %s", r.page, counted(r.others))
	case len(r.source.Hosts) > 0:
		r.leaveOut("the requests to " + counted(r.others) + ", which --target-host does not name")
	default:
		r.leaveOut(fmt.Sprintf("the requests to %s, since the page is on %s; to load other hosts that are yours, name each with --target-host", counted(r.others), r.page))
	}
	return nil
}

func (r *reader) leaveOut(what string) {
	r.LeftOut = append(r.LeftOut, "left out of "+r.source.Name+": "+what)
}

// counted lists the commonest names, each with its count.
func counted(counts map[string]int) string {
	const most = 8
	names := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
	var parts []string
	for _, name := range names[:min(len(names), most)] {
		parts = append(parts, fmt.Sprintf("%s (%d)", name, counts[name]))
	}
	if len(names) > most {
		parts = append(parts, fmt.Sprintf("and %d more", len(names)-most))
	}
	return strings.Join(parts, ", ")
}
