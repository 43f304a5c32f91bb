package study

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/twinlap/twinlap/internal/httpbench"
	"github.com/twinlap/twinlap/internal/load"
	"github.com/twinlap/twinlap/internal/settings"
)

const (
	// maxBodyBytes bounds one body of zeros. All are cut from one array.
	maxBodyBytes = 64 << 20
	// maxRate is more requests a second than one machine can offer.
	maxRate = 10_000_000
)

// sweepPoint is an HTTP entry at one point of its sweep.
type sweepPoint struct {
	*entry
	values map[string]string
	used   map[string]bool
}

// readHTTP makes one case for each point of the entry's sweep.
func (e *entry) readHTTP() error {
	if !e.file.server.Take("package").Given() && !e.Take("server").Given() && !e.Take("server-command").Given() {
		e.Errorf("an http entry needs a server: add 'server: {package: .}' at the top level")
	}
	keys := slices.Sorted(maps.Keys(e.sweep))
	for _, values := range combinations(keys, e.sweep) {
		p, name := sweepPoint{e, values, map[string]bool{}}, e.name
		for _, key := range keys {
			name += "/" + key + "=" + values[key]
		}
		if slices.ContainsFunc(e.file.parts(), func(other settings.Part) bool { return other.HTTP != nil && other.HTTP.Name == name }) {
			e.Errorf("two HTTP cases are named %q; give each its own name", name)
		}
		if err := p.read(name); err != nil || e.Err() != nil {
			return err
		}
		for _, key := range keys {
			if !p.used[key] {
				e.sweep[key][0].Errorf("nothing in %s uses {%s}, so every point of the sweep would be the same", e.name, key)
			}
		}
	}
	return nil
}

// combinations lists every choice of one value for each key, the last key varying fastest.
func combinations(keys []string, sweep map[string][]settings.Node) (all []map[string]string) {
	if len(keys) == 0 {
		return []map[string]string{{}}
	}
	for _, value := range sweep[keys[0]] {
		for _, rest := range combinations(keys[1:], sweep) {
			rest[keys[0]] = value.Text()
			all = append(all, rest)
		}
	}
	return all
}

// expand fills in the {key} placeholders.
func (p sweepPoint) expand(n settings.Node) string {
	var pairs []string
	for key, value := range p.values {
		p.used[key] = p.used[key] || strings.Contains(n.Text(), "{"+key+"}")
		pairs = append(pairs, "{"+key+"}", value)
	}
	return strings.NewReplacer(pairs...).Replace(n.Text())
}

func (p sweepPoint) read(name string) error {
	set := settings.NewSet("http")
	subject := settings.NewHTTP(set)
	path, headers, sizes, bystander, background := p.Take("path"), p.Take("headers"), p.Take("body-bytes"), p.Take("bystander"), p.Take("background-rate")
	p.fill(set, p.expand)
	p.file.fillServer(set, p.expand)
	variants := p.variants
	if len(variants) == 0 {
		variants = []variant{{name: name}}
	}
	for _, v := range variants {
		if !v.path.Given() {
			v.path = path
		}
		set.Words = append(set.Words, p.path(v))
	}
	part, err := subject.Part()
	if err != nil {
		return set.Locate(err)
	}
	spec := part.HTTP
	spec.Name, spec.Server.Args = name, append(spec.Server.Args, texts(p.args.List(), p.expand)...)
	for key, value := range headers.Pairs() {
		h := load.Header{Name: key, Value: p.expand(value)}
		value.Check(h.Check())
		spec.Load.Headers = append(spec.Load.Headers, h)
	}
	if bystander.Given() != background.Given() || bystander.Given() && !set.Changed("rate") {
		p.Errorf("bystander, background-rate and rate go together; give all three")
	} else if bystander.Given() {
		spec.Bystander, spec.BackgroundRate = []load.Target{{URL: p.path(variant{path: bystander})}}, float64(p.number(background, "background-rate", 1, maxRate))
	}
	if sizes.Given() && slices.ContainsFunc([]string{"body", "body-file", "targets", "journey"}, set.Changed) {
		sizes.Errorf("give just one of body, body-file, body-bytes, targets and journey")
	}
	for i, v := range variants {
		own := &spec.Variants[i]
		own.Name, own.Args, own.Targets = v.name, texts(v.args.List(), p.expand), p.mix(own.Targets, sizes.List())
	}
	builds := p.builds(p.expand)
	for i := range builds {
		if builds[i].Args = append(builds[i].Args, spec.Variants[i].Args...); set.Words[i] != set.Words[0] {
			p.Errorf("variants with settings must share one path; compare paths in an entry of their own")
		}
	}
	if builds != nil {
		spec.Variants = []httpbench.Variant{{Name: name, Targets: spec.Variants[0].Targets}}
	}
	p.add(part, builds)
	return nil
}

func (p sweepPoint) path(v variant) string {
	path := p.expand(v.path)
	switch {
	case !v.path.Given() && (p.Take("targets").Given() || p.Take("journey").Given()):
		return "/"
	case !v.path.Given():
		p.Errorf("%s has no path for variant %s; give the entry or the variant one", p.name, v.name)
	case !strings.HasPrefix(path, "/"):
		v.path.Errorf("a path begins with /, since twinlap starts the server")
	}
	return path
}

func (p sweepPoint) number(n settings.Node, key string, least, most int) int {
	number, err := strconv.Atoi(p.expand(n))
	if err != nil || number < least || number > most {
		n.Errorf("%s must be a whole number from %d to %d", key, least, most)
		return 0
	}
	return number
}

// mix repeats a request with a body of zeros of each size, if there are any.
func (p sweepPoint) mix(requests []load.Target, sizes []settings.Node) (mix []load.Target) {
	if len(sizes) == 0 {
		return requests
	}
	for _, size := range sizes {
		request, n := requests[0], p.number(size, "body-bytes", 0, maxBodyBytes)
		if len(p.file.zeros) < n {
			p.file.zeros = make([]byte, min(2*n, maxBodyBytes))
		}
		request.Body = p.file.zeros[:n:n]
		mix = append(mix, request)
	}
	return mix
}
