package load

import (
	"context"
	"net"
	"net/http"
)

// Transport reaches the plan's servers as a Generator would, for a request that is not measured.
func (p Plan) Transport() (*http.Transport, error) {
	config, err := p.TLS.config(p.HTTP2)
	if err != nil {
		return nil, err
	}
	t := &http.Transport{TLSClientConfig: config, DisableCompression: true, Protocols: new(http.Protocols)}
	t.Protocols.SetHTTP1(!p.HTTP2)
	t.Protocols.SetHTTP2(p.HTTP2)
	t.Protocols.SetUnencryptedHTTP2(p.HTTP2)
	if p.UnixSocket != "" {
		t.DialContext = func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", p.UnixSocket)
		}
	}
	return t, nil
}
