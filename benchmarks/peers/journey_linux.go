package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// The chain: log in with a row, create a thing, and read it back. Each tool keeps a
// cookie, takes two values out of JSON, and checks each status and one value.
const (
	chainSteps  = 3
	chainUsers  = 1000
	chainToken  = "Zk3x9QpL0aVb7RtYw2NcE5uHs8JdG1mO"
	chainCookie = "session=4f1c9b7e2a6d48c3a05e7b19d3c8f264"
	chainThing  = `{"id":123456,"name":"a thing","owner":{"id":7,"name":"someone"},"tags":["new","small"],"price":12.5}`
)

var chain = workload{name: "journey", connections: 125, protocol: "chain"}

const chainHurl = `POST {{host}}login
{"user": "{{user}}", "password": "{{password}}"}
HTTP 200
[Captures]
token: jsonpath "$.token"

POST {{host}}things
Authorization: Bearer {{token}}
{"name": "a thing", "owner": "{{user}}"}
HTTP 201
[Captures]
id: jsonpath "$.id"

GET {{host}}things/{{id}}
Authorization: Bearer {{token}}
HTTP 200
[Asserts]
jsonpath "$.name" == "a thing"
`

// autocannon has no cookie jar, so its script passes the one cookie along itself.
const chainScript = `const [, , library, url, connections, users] = process.argv
let next = 0
const check = ok => { if (!ok) throw new Error('a step failed') }
const signed = (c, more) => ({ authorization: 'Bearer ' + c.token, cookie: c.cookie, ...more })
const json = { 'content-type': 'application/json' }
require(library)({ url, connections: +connections, duration: 600, timeout: 60, requests: [{
  method: 'POST', path: '/login', headers: json,
  setupRequest: (r, c) => {
    const row = next++ % users
    c.user = 'user' + row
    r.body = JSON.stringify({ user: c.user, password: 'password' + row })
    return r
  },
  onResponse: (status, body, c, headers) => {
    check(status === 200)
    c.token = JSON.parse(body).token
    c.cookie = headers['Set-Cookie'].split(';')[0]
  },
}, {
  method: 'POST', path: '/things',
  setupRequest: (r, c) => { r.headers = signed(c, json); r.body = JSON.stringify({ name: 'a thing', owner: c.user }); return r },
  onResponse: (status, body, c) => { check(status === 201); c.id = JSON.parse(body).id },
}, {
  method: 'GET',
  setupRequest: (r, c) => { r.headers = signed(c); r.path = '/things/' + c.id; return r },
  onResponse: (status, body) => check(status === 200 && JSON.parse(body).name === 'a thing'),
}] }, () => {})
`

func chainResponse(status, header, body string) []byte {
	return fmt.Appendf(nil, "HTTP/1.1 %s\r\nServer: peers\r\nDate: Mon, 04 Jan 2027 12:00:00 GMT\r\n%sContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s",
		status, header, len(body), body)
}

var (
	loggedIn = chainResponse("200 OK", "Set-Cookie: "+chainCookie+"; Path=/; HttpOnly; SameSite=Lax\r\n", `{"token":"`+chainToken+`","expires_in":3600}`)
	created  = chainResponse("201 Created", "", chainThing)
	found    = chainResponse("200 OK", "", chainThing)
	refused  = chainResponse("401 Unauthorized", "", "{}")
)

// answerChain counts only a request that carries what the steps before it were given.
func (r *responder) answerChain(data []byte) []byte {
	response := refused
	switch signed := bytes.Contains(data, []byte(chainToken)) && bytes.Contains(data, []byte(chainCookie)); {
	case bytes.HasPrefix(data, []byte("POST /login ")):
		response = loggedIn
	case signed && bytes.HasPrefix(data, []byte("POST /things ")):
		response = created
	case signed && bytes.HasPrefix(data, []byte("GET /things/123456 ")):
		response = found
	default:
		return response
	}
	r.requests.Add(1)
	return response
}

func (b *bench) journeyCommand(url string, pace ...string) []string {
	var rows strings.Builder
	rows.WriteString("user,password\n")
	for i := range chainUsers {
		fmt.Fprintf(&rows, "user%d,password%[1]d\n", i)
	}
	return append([]string{b.twinlap, "load", "-t", "1m", "--journey", b.file(chainHurl), "--rows", b.file(rows.String()), "--var", "host=" + url}, pace...)
}

// journeys compares the CPU cost of a journey's step with a plain request's, and with autocannon's.
func (b *bench) journeys(ctx context.Context) error {
	if !b.only.MatchString("journey steps") {
		return nil
	}
	fmt.Fprintln(os.Stderr, "journey steps")
	racing := *b
	racing.tools = []tool{
		{name: "twinlap, a step", command: func(b *bench, _ workload, url string) []string { return b.journeyCommand(url, "-d", "10m") }},
		{name: "twinlap, a plain request", command: twinlapCommand},
	}
	if slices.ContainsFunc(b.tools, func(t tool) bool { return t.name == "autocannon" }) {
		path, _ := exec.LookPath("autocannon") // setUp has found it
		library, err := filepath.EvalSymlinks(path)
		if err != nil {
			return err
		}
		racing.tools = append(racing.tools, tool{name: "autocannon, a step", command: func(b *bench, w workload, url string) []string {
			return []string{"node", b.file(chainScript), library, url, strconv.Itoa(w.connections), strconv.Itoa(chainUsers)}
		}})
	}
	entrants, err := racing.race(ctx, chain)
	if err != nil {
		return err
	}
	var rows [][]string
	for _, e := range entrants {
		rows = append(rows, []string{e.name, fmt.Sprintf("%.2f", e.cost()*1e6)})
	}
	table("A journey of three steps", []string{"what", "CPU, µs"}, rows)
	step, plain := entrants[0], entrants[1]
	ratio := step.cost() / plain.cost()
	b.judge("journey: a step needs at most 2× a plain request's CPU", fmt.Sprintf("%.2f× ± %.2f", ratio, ratio*spread(step, plain)), ratio <= 2)
	for _, peer := range entrants[2:] {
		ratio := peer.cost() / step.cost()
		b.judge("journey: autocannon needs at least 3× twinlap's CPU", fmt.Sprintf("%.2f× ± %.2f", ratio, ratio*spread(step, peer)), ratio >= 3)
	}
	return nil
}

func (b *bench) journeyMemory(ctx context.Context) error {
	if !b.only.MatchString("journey memory") {
		return nil
	}
	fmt.Fprintln(os.Stderr, "journey memory")
	rows, peaks, err := memoryPeaks([]int64{100_000, 3_000_000}, chainSteps, func(n string) (whole, error) {
		return b.runWholeOn(ctx, chain, func(url string) []string { return b.journeyCommand(url, "-n", n) })
	})
	if err != nil {
		return err
	}
	table("Memory with 125 users", []string{"journeys", "peak resident MB"}, rows)
	b.judge("journey memory: within 10% after 30 times the journeys", fmt.Sprintf("%+.1f%%", 100*(peaks[1]/peaks[0]-1)), peaks[1] <= 1.1*peaks[0])
	return nil
}
