package e2e

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/twinlap/twinlap/internal/fleet/natstest"
	"github.com/twinlap/twinlap/internal/load"
	"github.com/twinlap/twinlap/internal/proc"
	"github.com/twinlap/twinlap/internal/result"
)

// agentPool is a NATS server, agent processes, and an HTTP server for them to load.
type agentPool struct {
	t      *testing.T
	nats   *natstest.Server
	web    *httptest.Server
	link   []string // the flags that lead to NATS
	agents []pooledAgent

	served, open atomic.Int64
	paths        sync.Map
}

type pooledAgent struct {
	*proc.Process
	cmd *exec.Cmd
}

func newAgentPool(t *testing.T, natsConfig string) *agentPool {
	p := &agentPool{t: t, nats: natstest.Start(t, natsConfig)}
	p.link = []string{"--nats", p.nats.URL}
	p.web = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.paths.Store(r.URL.Path, true)
		time.Sleep(time.Duration(p.served.Add(1)%7) * 100 * time.Microsecond) // a spread of latencies
		body, _ := io.ReadAll(r.Body)
		_, _ = w.Write(body)
	}))
	p.web.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		p.open.Add(map[http.ConnState]int64{http.StateNew: 1, http.StateClosed: -1}[state])
	}
	p.web.Start()
	t.Cleanup(p.web.Close)
	return p
}

func orPanic[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (p *agentPool) addAgent(args ...string) {
	p.t.Helper()
	name := "agent" + strconv.Itoa(len(p.agents))
	cmd := twinlapCommand(p.t, slices.Concat([]string{"agent", "--name", name, "--allow", p.web.Listener.Addr().String()}, p.link, args)...)
	agent := pooledAgent{orPanic(proc.Start(cmd)), cmd}
	p.t.Cleanup(agent.Kill)
	eventually(p.t, name+" has spoken", func() bool {
		return strings.Contains(agent.Output(), "\n") || strings.Contains(agent.Output(), "ready")
	})
	if !strings.Contains(agent.Output(), "is ready") {
		p.t.Fatal(agent.Output())
	}
	p.agents = append(p.agents, agent)
}

// load is the command that has all agents load path.
func (p *agentPool) load(path string, args ...string) *exec.Cmd {
	return twinlapCommand(p.t, slices.Concat([]string{"load", "--json", "-c", "12", "--agents", strconv.Itoa(len(p.agents)), p.web.URL + path}, p.link, args)...)
}

// underWay starts two agents and a run, and returns once both have reported.
func (p *agentPool) underWay(duration string) (*exec.Cmd, func() outcome) {
	p.addAgent()
	p.addAgent()
	cmd := p.load("/", "--rate", "200", "-d", duration, "--fail-on", "p99>1m")
	_, wait := startCommand(p.t, cmd)
	eventually(p.t, "a second's load has arrived", func() bool { return p.served.Load() > 200 })
	return cmd, wait
}

func (p *agentPool) wantQuietWithinThreeSeconds() {
	p.t.Helper()
	start := time.Now()
	eventually(p.t, "the agents have hung up", func() bool { return p.open.Load() == 0 })
	if took := time.Since(start); took > 3*time.Second {
		p.t.Errorf("the load went on for %v", took)
	}
}

func interruptProcess(t *testing.T, cmd *exec.Cmd) {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("Windows cannot send an interrupt to one process")
	}
	if err := cmd.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
}

func TestFleetScripts(t *testing.T) {
	t.Parallel()
	p := newAgentPool(t, "")
	p.addAgent()
	p.addAgent("--portable")
	runScripts(t, "fleet", "NATS="+p.nats.URL, "NATS_URL=", "URL="+p.web.URL)
}

func TestFleetCountsAndPercentilesAreExact(t *testing.T) {
	t.Parallel()
	p := newAgentPool(t, "")
	logs := t.TempDir()
	for i := range 3 {
		p.addAgent("--log", filepath.Join(logs, strconv.Itoa(i)))
	}
	const requests = 10_001
	run := decodeJSON[result.Run](t, runCommand(t, p.load("/{{counter}}", "--template", "-n", strconv.Itoa(requests))).wantCode(t, 0))
	if p.served.Load() != requests || run.Requests != (result.Requests{Sent: requests, OK: requests}) {
		t.Fatalf("served %d, reported %+v", p.served.Load(), run.Requests)
	}
	for i := range requests {
		if _, seen := p.paths.Load("/" + strconv.Itoa(i+1)); !seen {
			t.Fatalf("counter %d was never sent", i+1)
		}
	}

	var all load.Histogram
	for i, agent := range run.Agents {
		before := all.Count()
		for line := range strings.Lines(string(orPanic(os.ReadFile(filepath.Join(logs, strconv.Itoa(i)))))) {
			var sample struct{ Latency time.Duration }
			if err := json.Unmarshal([]byte(line), &sample); err != nil {
				t.Fatal(err)
			}
			all.Record(sample.Latency)
		}
		if agent.Requests.OK != all.Count()-before || agent.Requests.OK < requests/3 {
			t.Errorf("%s reported %d and logged %d", agent.Name, agent.Requests.OK, all.Count()-before)
		}
	}
	if len(run.Percentiles) < 10 || *run.Latency.Mean != all.Mean().Seconds() {
		t.Errorf("mean %v, want %v; percentiles %v", *run.Latency.Mean, all.Mean(), run.Percentiles)
	}
	for _, point := range run.Percentiles {
		if want := all.Quantile(point.Percent / 100).Seconds(); point.Seconds != want {
			t.Errorf("p%v is %v, and %v in one histogram", point.Percent, point.Seconds, want)
		}
	}
}

// vegeta plots the requests of each name in the order of their numbers.
func TestFleetLogTellsRunsApart(t *testing.T) {
	t.Parallel()
	p := newAgentPool(t, "")
	log := filepath.Join(t.TempDir(), "log")
	p.addAgent("--log", log)
	type request struct {
		Attack string
		Seq    int
	}
	for range 2 {
		runCommand(t, p.load("/", "-n", "20")).wantCode(t, 0)
	}
	seen := map[request]bool{}
	for line := range strings.Lines(string(orPanic(os.ReadFile(log)))) {
		var r request
		if err := json.Unmarshal([]byte(line), &r); err != nil {
			t.Fatal(err)
		}
		seen[r] = true
	}
	if len(seen) != 40 {
		t.Errorf("40 requests have %d different names and numbers", len(seen))
	}
}

func TestFleetKilledAgent(t *testing.T) {
	t.Parallel()
	p := newAgentPool(t, "")
	_, wait := p.underWay("3s")
	p.agents[1].Kill()
	run := decodeJSON[result.Run](t, wait().wantCode(t, 3))
	kept, lost := run.Agents[0], run.Agents[1]
	if !run.Incomplete || run.Checks[0].Passed || kept.Lost || !lost.Lost || !strings.Contains(strings.Join(run.Warnings, ""), "agent1 was lost") {
		t.Errorf("agents %+v, checks %+v, warnings %q", run.Agents, run.Checks, run.Warnings)
	}
	if kept.Requests.Sent+kept.Requests.Unsent != 300 || lost.Requests.OK == 0 || run.Requests.OK != kept.Requests.OK+lost.Requests.OK {
		t.Errorf("%+v and %+v merged to %+v", kept.Requests, lost.Requests, run.Requests)
	}
}

func TestFleetInterruptedAgentHandsInItsCounts(t *testing.T) {
	t.Parallel()
	p := newAgentPool(t, "")
	_, wait := p.underWay("3s")
	interruptProcess(t, p.agents[1].cmd)
	run := decodeJSON[result.Run](t, wait().wantCode(t, 3))
	<-p.agents[1].Done()
	if code, n := p.agents[1].cmd.ProcessState.ExitCode(), p.served.Load(); code != 130 || !run.Agents[1].Lost || n < run.Requests.OK || n > run.Requests.Sent {
		t.Errorf("exit code %d, served %d, reported %+v, warnings %q", code, n, run.Requests, run.Warnings)
	}
}

func TestFleetKilledCoordinator(t *testing.T) {
	t.Parallel()
	p := newAgentPool(t, "")
	cmd, _ := p.underWay("1m")
	if err := cmd.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	p.wantQuietWithinThreeSeconds()
	runCommand(t, p.load("/", "-n", "2")).wantCode(t, 0)
}

func TestFleetInterruptedCoordinator(t *testing.T) {
	t.Parallel()
	p := newAgentPool(t, "")
	cmd, wait := p.underWay("1m")
	interruptProcess(t, cmd)
	run := decodeJSON[result.Run](t, wait().wantCode(t, 130))
	p.wantQuietWithinThreeSeconds()
	if n := p.served.Load(); !run.Interrupted || run.Incomplete || n < run.Requests.OK || n > run.Requests.Sent {
		t.Errorf("served %d, reported %+v by %+v", n, run.Requests, run.Agents)
	}
}

func TestFleetLostNATS(t *testing.T) {
	t.Parallel()
	p := newAgentPool(t, "")
	_, wait := p.underWay("1m")
	p.nats.Stop()
	p.wantQuietWithinThreeSeconds()
	o := wait().wantCode(t, 1)
	if run := decodeJSON[result.Run](t, o); !run.Incomplete || run.Checks[0].Passed || run.Requests.OK == 0 || !strings.Contains(o.stderr, "NATS was lost") {
		t.Errorf("%+v, checks %+v\n%s", run.Requests, run.Checks, o.stderr)
	}
}

func TestFleetLeaksNoCredential(t *testing.T) {
	t.Parallel()
	p := newAgentPool(t, `authorization {user: me, password: "nats-s3cret"}`)
	p.link = []string{"--nats", fmt.Sprintf("nats://me:nats-s3cret@%s", p.nats.Address)}
	p.addAgent()
	saved := t.TempDir()
	good := runCommand(t, p.load("/?token=query-s3cret", "-n", "3", "-H", "Authorization: Bearer header-s3cret", "--out", saved)).wantCode(t, 0)
	p.link[1] = strings.Replace(p.link[1], "nats-s3cret", "wrong-s3cret", 1)
	bad := runCommand(t, p.load("/")).wantCode(t, 1)
	said := good.stdout + good.stderr + bad.stdout + bad.stderr + p.agents[0].Output()
	for _, name := range orPanic(fs.Glob(os.DirFS(saved), "*.*")) {
		said += string(orPanic(os.ReadFile(filepath.Join(saved, name))))
	}
	if before, _, leaked := strings.Cut(said, "s3cret"); leaked || !strings.Contains(said, "<html") || !strings.Contains(bad.stderr, "Authorization Violation") {
		t.Errorf("leaked: %t, after …%s", leaked, before[max(len(before)-200, 0):])
	}
}

// selfSigned returns, as PEM, a certificate for 127.0.0.1 that serves as its own
// authority and for both ends of a connection.
func selfSigned() (cert, key []byte) {
	private := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	template := &x509.Certificate{IPAddresses: []net.IP{{127, 0, 0, 1}}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour)}
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: orPanic(x509.CreateCertificate(rand.Reader, template, template, private.Public(), private))}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: orPanic(x509.MarshalPKCS8PrivateKey(private))})
}

func TestFleetWithCredentialsFileAndMutualTLS(t *testing.T) {
	t.Parallel()
	// These are the permissions that docs/agent.md lists.
	config, creds := natstest.Credentials(t, []string{"twinlap.>", "$SRV.PING.twinlap", "_INBOX.>"}, []string{"twinlap.>", "$SRV.>", "_INBOX.>"})
	cert, key := selfSigned()
	files := writeFiles(t, fmt.Sprintf("-- cert --\n%s-- key --\n%s", cert, key))
	p := newAgentPool(t, config+fmt.Sprintf("tls {cert_file: %[1]q, ca_file: %[1]q, key_file: %[2]q, verify: true, timeout: %[3]v}",
		filepath.Join(files, "cert"), filepath.Join(files, "key"), patience.Seconds()))

	flags := func(encode func([]byte) []byte) (list []string) {
		dir := t.TempDir()
		for i, content := range [][]byte{creds, cert, cert, key} {
			name := [...]string{"creds", "ca", "cert", "key"}[i]
			if err := os.WriteFile(filepath.Join(dir, name), encode(content), 0o600); err != nil {
				t.Fatal(err)
			}
			list = append(list, "--nats-"+name+"="+filepath.Join(dir, name))
		}
		return list
	}
	plain := flags(slices.Clone)
	p.addAgent(flags(func(text []byte) []byte { // as PowerShell writes them
		return orPanic(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes([]byte(strings.ReplaceAll(string(text), "\n", "\r\n"))))
	})...)
	runCommand(t, p.load("/", append(plain, "-n", "5")...)).wantCode(t, 0)
	for advice, without := range map[string][]string{"--nats-creds": plain[1:], "--nats-ca": slices.Concat(plain[:1], plain[2:]), "--nats-cert": plain[:2]} {
		if o := runCommand(t, p.load("/", append(slices.Clone(without), "-n", "5")...)).wantCode(t, 1); !strings.Contains(o.stderr, advice) {
			t.Errorf("without %s: %s", advice, o.stderr)
		}
	}
	if p.served.Load() != 5 {
		t.Errorf("served %d", p.served.Load())
	}
}
