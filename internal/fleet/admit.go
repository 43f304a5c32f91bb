package fleet

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"slices"
	"strings"

	"github.com/twinlap/twinlap/internal/load"
	"github.com/twinlap/twinlap/internal/load/targets"
	"github.com/twinlap/twinlap/internal/redact"
	"github.com/twinlap/twinlap/internal/usage"
)

// maxRequestMemory bounds what a plan's requests take once written out. A
// small plan can ask for much: many headers for each of many targets.
const maxRequestMemory = 512 << 20

// allowList holds addresses in the form that Plan.Addresses gives them. They
// are compared as text, so that no answer from DNS can widen the list.
type allowList []string

func parseAllowList(entries []string) (list allowList, err error) {
	if len(entries) == 0 {
		return nil, usage.Errorf("an agent needs to be told what it may load: add --allow HOST:PORT")
	}
	for _, entry := range entries {
		address, ok := parseAddress(strings.TrimSpace(entry))
		if !ok {
			return nil, usage.Errorf("--allow %q is not one address: write HOST:PORT, as in api.example.com:443, or unix:/PATH", redact.URL(entry))
		}
		list = append(list, address)
	}
	return list, nil
}

func parseAddress(entry string) (address string, ok bool) {
	// The path is absolute so that it can never be read as a port on a host named unix.
	if path, isSocket := strings.CutPrefix(strings.ToLower(entry), "unix:"); isSocket {
		return entry, filepath.IsAbs(path) && strings.HasPrefix(entry, "unix:")
	}
	host, port, err := net.SplitHostPort(entry)
	if err != nil || host == "" || port == "" || strings.ContainsAny(entry, "/?#@*") {
		return "", false
	}
	u, err := targets.ParseURL(entry)
	return u.Address, err == nil
}

func (l allowList) check(addresses []string) error {
	for _, address := range addresses {
		if !slices.Contains(l, address) {
			return fmt.Errorf("not started with --allow %.200s", address)
		}
	}
	return nil
}

// decodeAssignment refuses a field that it does not know, since to leave it out
// would be to send other requests than those asked for.
func decodeAssignment(message []byte) (a assignment, err error) {
	decoder := json.NewDecoder(bytes.NewReader(message))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&a); err != nil {
		return a, fmt.Errorf("the plan cannot be read, so the coordinator may be another build of twinlap: %.200w", err)
	}
	return a, nil
}

// admit returns the part of an assignment that falls to an agent, if it may be sent.
func (l allowList) admit(a assignment, id string) (load.Plan, error) {
	index := slices.Index(a.Agents, id)
	if index < 0 || len(a.Agents) > MaxAgents {
		return load.Plan{}, errors.New("the plan's list of agents is malformed")
	}
	parts, err := a.Plan.Split(len(a.Agents))
	if err != nil {
		return load.Plan{}, err
	}
	part := parts[index]
	addresses, err := part.Addresses()
	if err == nil {
		err = l.check(addresses)
	}
	if err == nil && requestMemory(part) > maxRequestMemory {
		err = fmt.Errorf("the plan's requests would take over %d MB on one agent: use fewer headers, targets or connections, or more agents", maxRequestMemory>>20)
	}
	return part, err
}

// requestMemory estimates the written-out form of every target, and of a
// request waiting to leave on every connection. A float64 cannot overflow.
func requestMemory(p load.Plan) float64 {
	const (
		overhead = 128 // of a header or a target, beside its text
		// The worst case is {{uuid}}: 8 bytes that take 48 once parsed, and 36 once filled in.
		templateGrowth = 6
	)
	size := func(headers []load.Header) (n int) {
		for _, h := range headers {
			n += len(h.Name) + len(h.Value) + overhead
		}
		return n
	}
	var total, largest float64
	shared, sharedPlaces, value := size(p.Headers), places(load.Target{Headers: p.Headers}), float64(longestValue(p))
	for _, t := range p.Targets {
		// A fixed body is sent from where it lies.
		one := float64(shared + size(t.Headers) + len(t.Method) + len(t.URL) + overhead)
		if p.Templates {
			one = (one+float64(len(t.Body)))*templateGrowth + float64(places(t)+sharedPlaces)*value
		}
		total, largest = total+one, max(largest, one)
	}
	if j := p.Journey; j != nil {
		// A user holds one request, in which a file may stand as often as it is named.
		file := 0
		for _, data := range j.Bodies {
			file = max(file, len(data))
		}
		if !strings.Contains(j.Text, "[Multipart") { // only a multipart body copies its files
			file = 0
		}
		largest += float64(len(j.Text))*templateGrowth + float64(strings.Count(j.Text, "{{"))*value + float64(strings.Count(j.Text, "file,"))*float64(file)
	}
	return total + largest*float64(p.Connections)
}

// longestValue is the most bytes that a named value can take once it is escaped.
func longestValue(p load.Plan) (longest int) {
	const escaped = len(`\u0000`)
	for _, value := range p.Inputs.Vars {
		longest = max(longest, len(value))
	}
	for _, row := range p.Inputs.Rows {
		for _, value := range row {
			longest = max(longest, len(value))
		}
	}
	return longest * escaped
}

// places counts the {{…}} placeholders in a target.
func places(t load.Target) int {
	n := strings.Count(t.URL, "{{") + bytes.Count(t.Body, []byte("{{"))
	for _, h := range t.Headers {
		n += strings.Count(h.Value, "{{")
	}
	return n
}
