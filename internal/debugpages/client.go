package debugpages

import (
	"bytes"
	"context"
	"fmt"
	"net/http"

	"github.com/twinlap/twinlap/internal/load"
)

// Client fetches pages outside the measurement. It uses no proxy and follows no redirect.
type Client struct{ http http.Client }

// NewClient uses the same TLS settings as the load. If unixSocket is set, it is dialled in place of any host.
func NewClient(settings load.TLS, unixSocket string) *Client {
	transport, err := load.Plan{TLS: settings, UnixSocket: unixSocket}.Transport()
	if err != nil {
		// The load itself reports unusable certificates. A plan without any cannot fail.
		transport, _ = load.Plan{UnixSocket: unixSocket}.Transport()
	}
	transport.DisableKeepAlives, transport.DisableCompression = true, false
	return &Client{http.Client{
		Transport:     transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// Get fetches a page. Any status but 2xx is an error.
func (c *Client) Get(ctx context.Context, url string, headers []load.Header) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	for _, h := range headers {
		switch http.CanonicalHeaderKey(h.Name) {
		case "Host":
			req.Host = h.Value
		case "Accept-Encoding": // the client asks for what it can decode
		default:
			req.Header.Add(h.Name, h.Value)
		}
	}
	resp, err := c.http.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 != 2 {
		return nil, fmt.Errorf("%s answers %d", req.URL.Path, resp.StatusCode)
	}
	// The profile of a very large program is a few megabytes.
	const maxPage = 64 << 20
	var page bytes.Buffer
	_, err = page.ReadFrom(http.MaxBytesReader(nil, resp.Body, maxPage))
	return page.Bytes(), err
}
