package study

import (
	"cmp"
	"maps"
	"net/http"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/twinlap/twinlap/internal/httpbench"
	"github.com/twinlap/twinlap/internal/load"
	"github.com/twinlap/twinlap/internal/load/targets"
)

const (
	// maxBodyBytes bounds one body of zeros. All are cut from one array.
	maxBodyBytes = 64 << 20
	// maxNumber is more connections, and more requests a second, than one machine can offer.
	maxNumber = 10_000_000
)

// sweepPoint is an HTTP entry at one point of its sweep. It fills in the
// {key} placeholders, and remembers the first mistake that it meets.
type sweepPoint struct {
	*File
	values map[string]string
	used   map[string]bool
	err    error
}

// httpSpecs makes one case for each point of the entry's sweep.
func (f *File) httpSpecs(e httpEntry) (specs []httpbench.Spec, err error) {
	r, err := f.resolve(e.Entry)
	if err != nil {
		return nil, err
	}
	if !f.Server.Package.given() {
		return nil, f.source.errorf(e.Name.line, "an http entry needs a server: add 'server: {package: .}' at the top level")
	}
	keys := slices.Sorted(maps.Keys(e.Sweep))
	for _, values := range combinations(keys, e.Sweep) {
		p := &sweepPoint{File: f, values: values, used: make(map[string]bool)}
		spec := p.spec(e, r)
		for _, key := range keys {
			spec.Name += "/" + key + "=" + values[key]
			if !p.used[key] {
				p.fail(e.Sweep[key][0].line, "nothing in %s uses {%s}, so every point of the sweep would be the same", e.Name.text, key)
			}
		}
		if p.err != nil {
			return nil, p.err
		}
		specs = append(specs, spec)
	}
	return specs, nil
}

// combinations lists every choice of one value for each key, the last key varying fastest.
func combinations(keys []string, sweep map[string][]word) (all []map[string]string) {
	if len(keys) == 0 {
		return []map[string]string{{}}
	}
	for _, value := range sweep[keys[0]] {
		for _, rest := range combinations(keys[1:], sweep) {
			rest[keys[0]] = value.text
			all = append(all, rest)
		}
	}
	return all
}

func (p *sweepPoint) spec(e httpEntry, r resolved) httpbench.Spec {
	spec := httpbench.Spec{
		Name: e.Name.text, Origin: p.source.at(e.Name.line), Source: p.code, Server: p.server(),
		Primary: Unit(e.Metric.text), Margin: r.margin, AnySize: e.AnySize,
	}
	spec.Load.Connections = p.number(e.Connections, "connections", 1, maxNumber)
	spec.Load.Headers = p.headers(e.Headers)
	spec.Load.ExpectStatus = p.statuses(e.ExpectStatus)
	if e.Rate.given() {
		spec.Load.Rate = load.Steady(float64(p.number(e.Rate, "rate", 1, maxNumber)))
	}
	spec.Server.Args = p.fillAll(slices.Concat(p.Server.Args, e.Args))
	if e.Bystander.given() != e.BackgroundRate.given() || e.Bystander.given() && !e.Rate.given() {
		p.fail(e.Name.line, "bystander, background-rate and rate go together; give all three")
	}
	if e.Bystander.given() {
		spec.Bystander = []load.Target{{URL: p.path(e.Bystander)}}
		spec.BackgroundRate = float64(p.number(e.BackgroundRate, "background-rate", 1, maxNumber))
	}

	request, bodies := load.Target{Method: p.method(e.Method)}, p.bodies(e)
	for _, v := range r.variants {
		path := cmp.Or(v.Path, e.Path)
		if !path.given() {
			p.fail(e.Name.line, "%s has no path for variant %s; give the entry or the variant one", e.Name.text, v.Name.text)
		}
		variant := httpbench.Variant{Name: v.Name.text, Args: p.fillAll(v.Args)}
		request.URL = p.path(path)
		for _, request.Body = range bodies {
			variant.Targets = append(variant.Targets, request)
		}
		spec.Variants = append(spec.Variants, variant)
	}
	if settings := withSettings(r.variants); settings.given() {
		p.moveToBuilds(&spec, r.variants, settings.line)
	}
	return spec
}

// moveToBuilds makes the variants builds of the server, which all get the same requests.
func (p *sweepPoint) moveToBuilds(spec *httpbench.Spec, variants []variantEntry, line int) {
	filled := slices.Clone(variants)
	for i := range filled {
		filled[i].Settings.text = p.fill(filled[i].Settings)
	}
	builds, err := p.builds(filled)
	if p.err = cmp.Or(p.err, err); p.err != nil {
		return
	}
	requests := spec.Variants[0].Targets
	for i, v := range spec.Variants {
		if v.Targets[0].URL != requests[0].URL {
			p.fail(line, "variants with settings must share one path; compare paths in an entry of their own")
		}
		builds[i].Args = append(builds[i].Args, v.Args...)
	}
	spec.Source.Variants, spec.Variants = builds, []httpbench.Variant{{Name: spec.Name, Targets: requests}}
}

func (p *sweepPoint) fail(line int, format string, args ...any) {
	p.err = cmp.Or(p.err, p.source.errorf(line, format, args...))
}

func (p *sweepPoint) check(line int, err error) {
	if err != nil {
		p.fail(line, "%w", err)
	}
}

func (p *sweepPoint) fill(w word) string {
	var pairs []string
	for key, value := range p.values {
		p.used[key] = p.used[key] || strings.Contains(w.text, "{"+key+"}")
		pairs = append(pairs, "{"+key+"}", value)
	}
	return strings.NewReplacer(pairs...).Replace(w.text)
}

func (p *sweepPoint) fillAll(words []word) (filled []string) {
	for _, w := range words {
		filled = append(filled, p.fill(w))
	}
	return filled
}

// number is 0 when the key was left out.
func (p *sweepPoint) number(w word, key string, least, most int) int {
	n, err := strconv.Atoi(p.fill(w))
	if w.given() && (err != nil || n < least || n > most) {
		p.fail(w.line, "%s must be a whole number from %d to %d", key, least, most)
		return 0
	}
	return n
}

func (p *sweepPoint) path(w word) string {
	path := p.fill(w)
	if !strings.HasPrefix(path, "/") {
		p.fail(w.line, "a path begins with /, since twinlap starts the server")
	}
	p.check(w.line, targets.CheckPath(path))
	return path
}

func (p *sweepPoint) method(w word) string {
	method := strings.ToUpper(cmp.Or(p.fill(w), http.MethodGet))
	p.check(w.line, targets.CheckMethod(method))
	return method
}

// statuses has the load engine check the list now, while its line is known.
func (p *sweepPoint) statuses(w word) string {
	list := p.fill(w)
	if w.given() {
		err := load.Plan{ExpectStatus: list, Targets: []load.Target{{URL: "http://127.0.0.1/"}}}.Check()
		p.check(w.line, err)
	}
	return list
}

func (p *sweepPoint) headers(values map[string]word) (headers []targets.Header) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		header := targets.Header{Name: name, Value: p.fill(values[name])}
		p.check(values[name].line, header.Check())
		headers = append(headers, header)
	}
	return headers
}

// bodies returns one body for each request of the mix, and so at least one.
func (p *sweepPoint) bodies(e httpEntry) (bodies [][]byte) {
	switch mix := len(e.BodyBytes) > 0; {
	case e.Body.given() && e.BodyFile.given(), mix && cmp.Or(e.Body, e.BodyFile).given():
		p.fail(cmp.Or(e.Body, e.BodyFile).line, "give just one of body, body-file and body-bytes")
	case e.BodyFile.given():
		body, err := targets.ReadFile(p.inDir(p.fill(e.BodyFile)))
		p.check(e.BodyFile.line, err)
		return [][]byte{body}
	case mix:
		for _, size := range e.BodyBytes {
			bodies = append(bodies, p.zeroBytes(p.number(size, "body-bytes", 0, maxBodyBytes)))
		}
		return bodies
	}
	return [][]byte{[]byte(p.fill(e.Body))}
}

// zeroBytes shares one array among the bodies, which nothing writes to.
func (f *File) zeroBytes(n int) []byte {
	if len(f.zeros) < n {
		f.zeros = make([]byte, min(2*n, maxBodyBytes))
	}
	return f.zeros[:n:n]
}

// inDir resolves a path that the study file gives.
func (f *File) inDir(path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(f.Dir, path)
}

func (f *File) server() httpbench.Server {
	s := f.Server
	return httpbench.Server{
		Package: s.Package.text, Args: texts(s.Args),
		Data: f.inDir(s.Data.text), Ready: s.Ready.text, Setup: s.Setup.text,
	}
}
