package settings

import (
	"cmp"
	"errors"
	"net"
	"strconv"
	"strings"
)

// Prometheus is where a run's live metrics are served.
type Prometheus struct {
	// Address is a host and port, or empty for nowhere.
	Address string
}

// Declare adds the flag to s.
func (p *Prometheus) Declare(s *Set) {
	s.Var(one(&p.Address, "string", parseListenAddress), "prometheus", "serve live metrics at `ADDRESS`: a port on 127.0.0.1, or HOST:PORT")
	s.mark(url, "prometheus")
}

// parseListenAddress takes ":9464" for loopback, where Go would listen on every address.
func parseListenAddress(text string) (string, error) {
	if !strings.Contains(text, ":") {
		text = ":" + text
	}
	host, port, err := net.SplitHostPort(text)
	if _, notPort := strconv.ParseUint(port, 10, 16); err != nil || notPort != nil || strings.ContainsAny(host, "/@") {
		return "", errors.New("write a port, such as 9464, or a host and port, such as 0.0.0.0:9464")
	}
	return net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port), nil
}
