package fleet

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"

	"github.com/twinlap/twinlap/internal/load/targets"
	"github.com/twinlap/twinlap/internal/redact"
	"github.com/twinlap/twinlap/internal/usage"
)

// Link says how to reach NATS, and what else both ends of it need.
type Link struct {
	// URL may list several servers, with commas between them.
	URL string
	// These name files, which are read again at each reconnection.
	Credentials, CA, Cert, Key string
	// Version is twinlap's. A coordinator takes only agents with its own.
	Version string
	// Notify is told of what a person would want to see, from any goroutine.
	Notify func(string)
}

// Check reports what is wrong with the URL or the files. It never quotes the
// URL, and passes none whose credentials would survive redaction.
func (l Link) Check() error {
	for server := range strings.SplitSeq(l.URL, ",") {
		server = strings.TrimSpace(server)
		at := strings.LastIndexByte(server, '@')
		// Without a scheme or a user, it may be the rest of a token that holds a comma.
		exposed := at >= 0 && (!strings.Contains(strings.Trim(server[:at], ":"), ":") || !strings.HasSuffix(redact.URL(server), redact.Mask+server[at:]))
		if !strings.Contains(server, "://") {
			server = "nats://" + server
		}
		u, err := url.Parse(server)
		if err != nil || u.Hostname() == "" || exposed {
			return usage.Errorf("--nats is not a valid URL: write nats://HOST:PORT or nats://USER:PASSWORD@HOST:PORT, with any punctuation in the password percent-encoded")
		}
	}
	if l.Key != "" && l.Cert == "" {
		return usage.Errorf("--nats-key needs --nats-cert")
	}
	var errs [3]error
	if l.Credentials != "" {
		_, errs[0] = l.sign(nil)
	}
	if l.CA != "" {
		_, errs[1] = l.authorities()
	}
	if l.Cert != "" {
		_, errs[2] = l.certificate()
	}
	return usage.Mark(errors.Join(errs[:]...))
}

func (l Link) notify(format string, args ...any) { l.Notify(fmt.Sprintf(format, args...)) }

func (l Link) connect(name string, options ...nats.Option) (*nats.Conn, error) {
	if err := l.Check(); err != nil {
		return nil, err
	}
	options = append(options,
		nats.Name(name),
		nats.MaxReconnects(-1),
		// Soon enough for a run to outlast a server's restart.
		nats.ReconnectWait(leaseLength/8), nats.ReconnectJitter(leaseLength/20, leaseLength/8),
		// A stale order must not renew a lease, and whatever matters is sent again.
		nats.ReconnectBufSize(-1),
		// By default a server that has silently gone is noticed after minutes.
		nats.PingInterval(5*time.Second), nats.FlusherTimeout(leaseLength),
		nats.NoCallbacksAfterClientClose(),
		nats.DisconnectErrHandler(func(*nats.Conn, error) { l.notify("lost NATS; trying to reconnect") }),
		nats.ReconnectHandler(func(nc *nats.Conn) { l.notify("reconnected to NATS at %s", nc.ConnectedAddr()) }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { l.notify("%v", err) }),
	)
	if l.Credentials != "" {
		options = append(options, nats.UserJWT(l.jwt, l.sign))
	}
	var authorities nats.RootCAsHandler
	var certificate nats.TLSCertHandler
	if l.CA != "" {
		authorities = l.authorities
	}
	if l.Cert != "" {
		certificate = l.certificate
	}
	if authorities != nil || certificate != nil {
		options = append(options, nats.ClientTLSConfig(certificate, authorities))
	}
	nc, err := nats.Connect(l.URL, options...)
	if err != nil {
		first, _, _ := strings.Cut(l.URL, ",")
		return nil, fmt.Errorf("cannot connect to NATS at %s: %w; %s", redact.URL(first), err, advice(err))
	}
	return nc, nil
}

func advice(err error) string {
	switch text := strings.ToLower(err.Error()); {
	case strings.Contains(text, "authorization"), strings.Contains(text, "authentication"):
		return "check the user and password in the URL, or --nats-creds"
	case strings.Contains(text, "tls"), strings.Contains(text, "secure"):
		return "check the server's TLS settings, --nats-ca and --nats-cert"
	}
	return "check that the server runs and can be reached from here"
}

func readText(flag, path string) ([]byte, error) {
	data, err := targets.ReadText(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	return data, nil
}

func (l Link) jwt() (string, error) {
	text, err := readText("--nats-creds", l.Credentials)
	if err != nil {
		return "", err
	}
	return nkeys.ParseDecoratedJWT(text)
}

func (l Link) sign(nonce []byte) ([]byte, error) {
	text, err := readText("--nats-creds", l.Credentials)
	if err != nil {
		return nil, err
	}
	key, err := nkeys.ParseDecoratedUserNKey(text)
	// Without this heading the whole file, seed and all, would be sent as the JWT.
	if err != nil || !strings.Contains(string(text), "BEGIN NATS USER JWT") {
		return nil, errors.New("--nats-creds must hold a user's JWT and seed, as 'nsc generate creds' writes them")
	}
	defer key.Wipe()
	return key.Sign(nonce)
}

func (l Link) authorities() (*x509.CertPool, error) {
	text, err := readText("--nats-ca", l.CA)
	pool := x509.NewCertPool()
	if err == nil && !pool.AppendCertsFromPEM(text) {
		err = errors.New("--nats-ca holds no certificate: give a PEM file")
	}
	return pool, err
}

func (l Link) certificate() (pair tls.Certificate, err error) {
	cert, err := readText("--nats-cert", l.Cert)
	key := cert
	if err == nil && l.Key != "" {
		key, err = readText("--nats-key", l.Key)
	}
	if err != nil {
		return pair, err
	}
	if pair, err = tls.X509KeyPair(cert, key); err != nil {
		err = fmt.Errorf("--nats-cert and --nats-key must be a matching pair of PEM files: %w", err)
	}
	return pair, err
}
