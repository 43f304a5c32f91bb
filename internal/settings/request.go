package settings

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/twinlap/twinlap/internal/load"
	"github.com/twinlap/twinlap/internal/load/targets"
	"github.com/twinlap/twinlap/internal/usage"
)

// request says what to send and how hard. "load" and "http" share it.
type request struct {
	settings          load.Plan // the fields that flags set directly
	method            string
	body, bodyFile    string
	content           []byte // of either, once plan has read it
	targetsFile       string
	list              targetList
	call              grpcCall
	caFile, cert, key string
	journeyFlags
}

func (r *request) declare(s *Set) {
	p := &r.settings
	s.VarP(count(&p.Connections, load.DefaultConnections), "connections", "c", "the most sockets open at once")
	s.VarP(one(&p.Rate, "string", load.ParseRate), "rate", "r", "send at this `RATE` whatever the server does: 50, 50/s, 3000/m, or a ramp, 100..5000")
	s.VarP(seconds(&p.Timeout, load.DefaultTimeout), "timeout", "t", "a request fails this long after it was sent")
	s.VarP(one(&r.method, "string", func(text string) (string, error) {
		return strings.ToUpper(text), targets.CheckMethod(strings.ToUpper(text))
	}), "method", "m", "request `METHOD` (default GET)")
	s.VarP(many(&p.Headers, targets.ParseHeader), "header", "H", "add a `HEADER`, written 'Name: value' (repeatable)")
	s.mark(header, "header")
	s.StringVarP(&r.body, "body", "b", "", "request body, as `TEXT`")
	s.mark(opaque, "body")
	s.PathVar(&r.bodyFile, "body-file", "f", "request body, from a `FILE`")
	r.declareTargets(s)
	r.call.declare(s)
	s.BoolVar(&p.Templates, "template", false, "fill in {{counter}}, {{uuid}} and {{random MIN MAX}} in path, headers and body")
	r.journeyFlags.declare(s)
	s.BoolVar(&p.Stream, "stream", false, "count server-sent events, gRPC messages or lines; --timeout is then the longest silence")
	s.Var(count(&p.Pipeline, 1), "pipeline", "requests in flight on each connection (streams, with --http2)")
	s.BoolVar(&p.HTTP2, "http2", false, "use HTTP/2; on an http:// URL, h2c")
	s.BoolVar(&p.NoKeepAlive, "no-keepalive", false, "open a new connection for each request")
	s.PathVar(&p.UnixSocket, "unix-socket", "", "connect to this `PATH` in place of the URL's host")
	s.BoolVarP(&p.TLS.Insecure, "insecure", "k", false, "do not verify the server's certificate, and accept old ciphers")
	s.PathVar(&r.caFile, "cacert", "", "trust the certificates in this PEM `FILE`, and no others")
	s.PathVar(&r.cert, "cert", "", "client certificate, a PEM `FILE`")
	s.PathVar(&r.key, "key", "", "its private key, a PEM `FILE` (default: the --cert file)")
	s.StringVar(&p.TLS.ServerName, "sni", "", "the `NAME` to ask for and verify in TLS (default: the URL's host)")
	s.StringVar(&p.ExpectStatus, "expect-status", "", "the `CODES` that count as ok, such as 200,404 (default "+load.DefaultStatuses+")")
	s.mark(name, "sni", "expect-status")
	s.StringVar(&p.ExpectBody, "expect-body", "", "a body must match this `REGEX` to count as ok")
}

// plan reads the files that the flags name. Its targets are those of --targets or --journey, if
// one was given; otherwise the caller sets them, with target.
func (r *request) plan() (p load.Plan, err error) {
	switch p, r.content = r.settings, []byte(r.body); {
	case r.body != "" && r.bodyFile != "":
		return p, usage.Errorf("give --body or --body-file, not both")
	case r.key != "" && r.cert == "":
		return p, usage.Errorf("--key needs --cert")
	case r.journeyFile != "" && r.method+r.body+r.bodyFile+r.targetsFile != "":
		return p, usage.Errorf("--journey says what to send: leave out --method, --body, --body-file and --targets")
	}
	for _, file := range []struct {
		flag, path string
		read       func(string) ([]byte, error)
		into       *[]byte
	}{
		{"cacert", r.caFile, targets.ReadText, &p.TLS.CA},
		{"cert", r.cert, targets.ReadText, &p.TLS.Cert},
		{"key", cmp.Or(r.key, r.cert), targets.ReadText, &p.TLS.Key},
		{"body-file", r.bodyFile, targets.ReadFile, &r.content},
	} {
		if file.path == "" {
			continue
		}
		if *file.into, err = file.read(file.path); err != nil {
			return p, fmt.Errorf("--%s: %w", file.flag, err)
		}
	}
	if p, err = r.into(p); err != nil {
		return p, err
	}
	if err = r.call.prepare(&p, r); err == nil {
		err = r.readTargets(&p)
	}
	return p, err
}

// listFile is the file that the plan's targets come from, if any.
func (r *request) listFile() string { return cmp.Or(r.journeyFile, r.targetsFile) }

// target is the request that the flags describe, for one URL. Call plan first.
func (r *request) target(url string) load.Target {
	if r.call.Given() {
		return r.call.Target(url)
	}
	return load.Target{Method: cmp.Or(r.method, "GET"), URL: url, Body: r.content}
}
