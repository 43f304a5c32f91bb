package main

import (
	"fmt"
	"strconv"
	"strings"
)

// workload is one row of the closed-loop table.
type workload struct {
	name        string
	connections int
	depth       int    // requests in flight on a connection; zero is 1
	response    int    // bytes of body; zero is smallBody
	body        string // makes it a POST
	template    bool   // a counter in the path
	protocol    string // "" or "tls" for the minimal server; "https" or "h2" for net/http
	// targets are how many times twinlap's CPU each peer is to need, at least.
	targets map[string]float64
}

var postBody = `{"text":"` + strings.Repeat("x", 1013) + `"}`

var workloads = []workload{
	{name: "125 connections", connections: 125,
		targets: map[string]float64{"wrk": 1.25, "bombardier": 1.55, "autocannon": 3, "vegeta": 5, "bare epoll": 1 / 1.05}},
	{name: "pipelined 16 deep", connections: 125, depth: 16, targets: map[string]float64{"wrk": 1.5}},
	{name: "1 connection", connections: 1},
	{name: "10 connections", connections: 10},
	{name: "5,000 connections", connections: 5000},
	{name: "1 MB responses", connections: 125, response: 1 << 20},
	{name: "POST of 1 kB", connections: 125, body: postBody},
	{name: "template in the path", connections: 125, template: true},
	{name: "TLS", connections: 125, protocol: "tls"},
	{name: "TLS, net/http server", connections: 125, protocol: "https"},
	{name: "HTTP/2, net/http server", connections: 125, protocol: "h2"},
}

// tool is a load generator. Its command runs until it is killed, and is nil
// for a workload that it cannot send. Time-outs are long, since tools wait
// frozen for their turns.
type tool struct {
	name, install string
	command       func(b *bench, w workload, url string) []string
}

var tools = []tool{
	{"twinlap", "", twinlapCommand},
	{"bare epoll", "", bareCommand},
	{"wrk", "apt-get install wrk", wrkCommand},
	{"bombardier", "go install github.com/codesenberg/bombardier@v1.2.6", bombardierCommand},
	{"autocannon", "npm install -g autocannon", autocannonCommand},
	{"vegeta", "go install github.com/tsenart/vegeta/v12@v12.13.0", vegetaCommand},
}

func twinlapCommand(b *bench, w workload, url string) []string {
	args := []string{b.twinlap, "load", "-d", "10m", "-t", "1m", "-k"}
	if w.protocol == "h2" { // one connection, as the peers' net/http has
		args, w.connections, w.depth = append(args, "--http2"), 1, w.connections
	}
	if w.body != "" {
		args = append(args, "-m", "POST", "-b", w.body)
	}
	if w.template {
		args, url = append(args, "--template"), url+"{{counter}}"
	}
	return append(args, "-c", strconv.Itoa(w.connections), "--pipeline", strconv.Itoa(max(w.depth, 1)), url)
}

func bareCommand(b *bench, w workload, url string) []string {
	// It takes any one read for the whole answer, which holds for small ones alone.
	if w.protocol != "" || w.response > 0 || w.template || w.body != "" {
		return nil
	}
	return []string{b.self, "bare", url, strconv.Itoa(w.connections), strconv.Itoa(max(w.depth, 1))}
}

func wrkCommand(b *bench, w workload, url string) []string {
	args := []string{"wrk", "-t", "1", "-d", "10m", "--timeout", "1m", "-c", strconv.Itoa(w.connections), url}
	var script string
	switch {
	case w.protocol == "h2":
		return nil
	case w.depth > 0:
		script = fmt.Sprintf("function init() batch = string.rep(wrk.format(), %d) end\nfunction request() return batch end", w.depth)
	case w.body != "":
		script = "wrk.method = 'POST'\nwrk.body = '" + w.body + "'"
	case w.template:
		script = "n = 0\nfunction request() n = n + 1; return wrk.format(nil, '/' .. n) end"
	default:
		return args
	}
	return append(args, "-s", b.file(script))
}

// Neither bombardier nor vegeta has templates. In that row they send a fixed request.
func bombardierCommand(_ *bench, w workload, url string) []string {
	args := []string{"bombardier", "-d", "10m", "-t", "1m", "-k", "-q", "-c", strconv.Itoa(w.connections), url}
	switch {
	case w.depth > 0:
		return nil
	case w.protocol == "h2":
		return append(args, "--http2")
	case w.body != "":
		return append(args, "-m", "POST", "-b", w.body)
	}
	return args
}

func autocannonCommand(_ *bench, w workload, url string) []string {
	args := []string{"autocannon", "-d", "600", "-t", "60", "-n", "-c", strconv.Itoa(w.connections), "-p", strconv.Itoa(max(w.depth, 1))}
	switch {
	case w.protocol == "h2":
		return nil
	case w.body != "":
		args = append(args, "-m", "POST", "-b", w.body)
	case w.template:
		args, url = append(args, "-I"), url+"[<id>]/"
	}
	return append(args, url)
}

func vegetaCommand(b *bench, w workload, url string) []string {
	if w.depth > 0 {
		return nil
	}
	return append(vegetaAttack(b, w, url), "-rate=0", "-duration=10m", "-workers="+strconv.Itoa(w.connections))
}

func vegetaAttack(b *bench, w workload, url string) []string {
	target := "GET " + url + "\n"
	if w.body != "" {
		target = "POST " + url + "\n@" + b.file(w.body) + "\n"
	}
	return []string{"vegeta", "attack", "-targets=" + b.file(target), "-output=/dev/null", "-max-body=0", "-timeout=1m", "-insecure",
		"-max-workers=" + strconv.Itoa(w.connections), // with no limit, one core drowns in goroutines
		"-http2=" + strconv.FormatBool(w.protocol == "h2")}
}
