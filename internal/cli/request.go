package cli

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/twinlap/twinlap/internal/load"
	"github.com/twinlap/twinlap/internal/load/targets"
	"github.com/twinlap/twinlap/internal/usage"
)

// requestFlags say what to send and how hard. "load" and "http" share them.
type requestFlags struct {
	settings          load.Plan // the fields that flags set directly
	rate              string
	method            string
	headers           []string
	body, bodyFile    string
	content           []byte // of either, once plan has read it
	targetsFile       string
	caFile, cert, key string
}

func (f *requestFlags) register(cmd *cobra.Command) {
	flags, p := cmd.Flags(), &f.settings
	p.Timeout = load.DefaultTimeout
	flags.IntVarP(&p.Connections, "connections", "c", load.DefaultConnections, "the most sockets open at once")
	flags.StringVarP(&f.rate, "rate", "r", "", "send at this `RATE` whatever the server does: 50, 50/s, 3000/m, or a ramp, 100..5000")
	flags.VarP((*secondsValue)(&p.Timeout), "timeout", "t", "a request fails this long after it was sent")
	flags.StringVarP(&f.method, "method", "m", "GET", "request `METHOD`")
	flags.StringArrayVarP(&f.headers, "header", "H", nil, "add a `HEADER`, written 'Name: value' (repeatable)")
	flags.StringVarP(&f.body, "body", "b", "", "request body, as `TEXT`")
	flags.StringVarP(&f.bodyFile, "body-file", "f", "", "request body, from a `FILE`")
	flags.StringVar(&f.targetsFile, "targets", "", "read requests from a `FILE` of URLs, or in vegeta's text or JSON format; - is standard input")
	flags.BoolVar(&p.Templates, "template", false, "fill in {{counter}}, {{uuid}} and {{random MIN MAX}} in path, headers and body")
	flags.IntVar(&p.Pipeline, "pipeline", 1, "requests in flight on each connection (streams, with --http2)")
	flags.BoolVar(&p.HTTP2, "http2", false, "use HTTP/2; on an http:// URL, h2c")
	flags.BoolVar(&p.NoKeepAlive, "no-keepalive", false, "open a new connection for each request")
	flags.StringVar(&p.UnixSocket, "unix-socket", "", "connect to this `PATH` in place of the URL's host")
	flags.BoolVarP(&p.TLS.Insecure, "insecure", "k", false, "do not verify the server's certificate, and accept old ciphers")
	flags.StringVar(&f.caFile, "cacert", "", "trust the certificates in this PEM `FILE`, and no others")
	flags.StringVar(&f.cert, "cert", "", "client certificate, a PEM `FILE`")
	flags.StringVar(&f.key, "key", "", "its private key, a PEM `FILE` (default: the --cert file)")
	flags.StringVar(&p.TLS.ServerName, "sni", "", "the `NAME` to ask for and verify in TLS (default: the URL's host)")
	flags.StringVar(&p.ExpectStatus, "expect-status", "", "the `CODES` that count as ok, such as 200,404 (default "+load.DefaultStatuses+")")
	flags.StringVar(&p.ExpectBody, "expect-body", "", "a body must match this `REGEX` to count as ok")
}

// plan reads the files that the flags name. Its targets are those of --targets,
// if that was given; otherwise the caller sets them, with target. Duration and
// Requests are the caller's too.
func (f *requestFlags) plan(cmd *cobra.Command) (load.Plan, error) {
	p := f.settings
	if p.Connections < 1 || p.Pipeline < 1 {
		return p, usage.Errorf("--connections and --pipeline must be at least 1")
	}
	var err error
	if f.rate != "" {
		if p.Rate, err = load.ParseRate(f.rate); err != nil {
			return p, err
		}
	}
	for _, line := range f.headers {
		h, err := targets.ParseHeader(line)
		if err != nil {
			return p, err
		}
		p.Headers = append(p.Headers, h)
	}
	if f.body != "" && f.bodyFile != "" {
		return p, usage.Errorf("give --body or --body-file, not both")
	}
	if f.key != "" && f.cert == "" {
		return p, usage.Errorf("--key needs --cert")
	}
	for _, file := range []struct {
		path string
		into *[]byte
	}{{f.caFile, &p.TLS.CA}, {f.cert, &p.TLS.Cert}, {cmp.Or(f.key, f.cert), &p.TLS.Key}} {
		if file.path != "" {
			if *file.into, err = targets.ReadText(file.path); err != nil {
				return p, err
			}
		}
	}
	if f.content = []byte(f.body); f.bodyFile != "" {
		if f.content, err = targets.ReadFile(f.bodyFile); err != nil {
			return p, err
		}
	}
	if f.targetsFile != "" {
		p.Targets, err = f.readTargets(cmd)
	}
	return p, err
}

// target is the request that the flags describe, for one URL. Call plan first.
func (f *requestFlags) target(url string) load.Target {
	return load.Target{Method: strings.ToUpper(f.method), URL: url, Body: f.content}
}

func (f *requestFlags) readTargets(cmd *cobra.Command) ([]load.Target, error) {
	in := cmd.InOrStdin()
	name, dir := "standard input", ""
	if f.targetsFile != "-" {
		file, err := os.Open(f.targetsFile)
		if err != nil {
			return nil, usage.Mark(err)
		}
		defer file.Close()
		in, name, dir = file, f.targetsFile, filepath.Dir(f.targetsFile)
	}
	// A pipe that stays open must not keep an interrupt waiting.
	var list []load.Target
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		list, err = targets.Read(in, name, dir)
	}()
	select {
	case <-done:
	case <-cmd.Context().Done():
		return nil, cmd.Context().Err()
	}
	for i := range list {
		if list[i].Method == "" {
			list[i].Method = strings.ToUpper(f.method)
		} else if cmd.Flags().Changed("method") {
			return nil, usage.Errorf("each target names its own method: leave out --method")
		}
		if list[i].Body == nil {
			list[i].Body = f.content
		}
	}
	return list, err
}

// secondsValue is a flag for a positive duration, in which a bare number is seconds.
type secondsValue time.Duration

func (v *secondsValue) Type() string { return "duration" }

func (v *secondsValue) String() string {
	if *v == 0 {
		return "0" // which --help takes to mean that there is no default
	}
	return time.Duration(*v).String()
}

func (v *secondsValue) Set(text string) error {
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	d, err := time.ParseDuration(text)
	if err != nil || d <= 0 {
		return errors.New("write a positive time, such as 10, 10s, 500ms or 2m")
	}
	*v = secondsValue(d)
	return nil
}
