package grpc

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/twinlap/twinlap/internal/load"
	"github.com/twinlap/twinlap/internal/load/media"
	"github.com/twinlap/twinlap/internal/load/targets"
	"github.com/twinlap/twinlap/internal/redact"
)

const (
	// prefixSize is that of the compression flag and the length, before each message.
	prefixSize = 5
	// maxAnswers bounds all that one client reads. The largest public schemas have a few megabytes.
	maxAnswers = 64 << 20

	codeNotFound      media.GRPCCode = 5
	codeUnimplemented media.GRPCCode = 12
	codeUnavailable   media.GRPCCode = 14
)

func frame(message []byte) []byte {
	return append(binary.BigEndian.AppendUint32([]byte{0}, uint32(len(message))), message...)
}

// statusError is a call that the server has failed.
type statusError struct {
	code    media.GRPCCode
	message string
}

func (e statusError) Error() string {
	return fmt.Sprintf("the server answers %v: %.200q", e.code, redact.Response(e.message))
}

func hasCode(err error, code media.GRPCCode) bool {
	status, ok := errors.AsType[statusError](err)
	return ok && status.code == code
}

// client makes the calls that come before a measurement, with the plan's metadata.
type client struct {
	transport *http.Transport
	base      string
	headers   []load.Header
	timeout   time.Duration
	received  int64
}

func newClient(plan load.Plan, base string) (*client, error) {
	plan.HideSecrets()
	u, err := targets.ParseURL(base)
	if err != nil {
		return nil, err
	}
	c := &client{
		base: "http://" + u.Host + strings.TrimSuffix(u.Path, "/"), headers: slices.Concat(callHeaders(), plan.Headers),
		timeout: max(plan.Timeout, load.DefaultTimeout),
	}
	if u.TLS {
		c.base = "https" + strings.TrimPrefix(c.base, "http")
	}
	if password, _ := u.User.Password(); u.User != nil {
		c.headers = append(c.headers, load.Header{Name: "Authorization", Value: targets.BasicAuth(u.User.Username() + ":" + password)})
	}
	c.transport, err = plan.Transport()
	return c, err
}

func (c *client) close() { c.transport.CloseIdleConnections() }

// call sends one message, and returns the first message of the answer.
func (c *client) call(ctx context.Context, method string, message []byte) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, c.base+"/"+method, bytes.NewReader(frame(message)))
	if err != nil {
		return nil, err
	}
	for _, h := range c.headers {
		if strings.EqualFold(h.Name, "Host") {
			req.Host = h.Value
		} else {
			req.Header.Add(h.Name, h.Value)
		}
	}
	resp, err := c.transport.RoundTrip(req)
	if err != nil {
		return nil, fmt.Errorf("%w; check the address, and that it begins with https:// if the server uses TLS, and only then", err)
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxAnswers-c.received))
	if c.received += int64(len(body)); c.received == maxAnswers {
		err = fmt.Errorf("the answers are over the limit of %d MB", maxAnswers>>20)
	}
	field := func(name string) string { return cmp.Or(resp.Trailer.Get(name), resp.Header.Get(name)) }
	switch status := field("Grpc-Status"); {
	case err != nil:
		return nil, err
	case status == "" && resp.StatusCode == http.StatusNotFound: // as gRPC itself reads it
		return nil, statusError{codeUnimplemented, resp.Status}
	case status == "":
		return nil, fmt.Errorf("the answer is not gRPC's, but HTTP status %d", resp.StatusCode)
	case media.ParseGRPCCode(status) != 0:
		text, _ := url.PathUnescape(field("Grpc-Message")) // the code alone will do
		return nil, statusError{media.ParseGRPCCode(status), text}
	}
	return firstMessage(body)
}

func firstMessage(body []byte) ([]byte, error) {
	if len(body) < prefixSize || body[0] != 0 || uint64(binary.BigEndian.Uint32(body[1:])) > uint64(len(body)-prefixSize) {
		return nil, errors.New("the answer's message is missing, compressed or cut short")
	}
	return body[prefixSize:][:binary.BigEndian.Uint32(body[1:])], nil
}

// values lists a field's values, as far as the message can be read. A number comes as its varint.
// The few fields of reflection and health are read this way because their generated code imports grpc-go.
func values(message []byte, field protowire.Number) (found [][]byte) {
	for len(message) > 0 {
		number, kind, size := protowire.ConsumeField(message)
		if size < 0 {
			break
		}
		_, _, tag := protowire.ConsumeTag(message)
		value := message[tag:size]
		if kind == protowire.BytesType {
			value, _ = protowire.ConsumeBytes(value)
		}
		if message = message[size:]; number == field {
			found = append(found, value)
		}
	}
	return found
}

// value is a field that does not repeat, or nil.
func value(message []byte, field protowire.Number) []byte {
	if found := values(message, field); len(found) > 0 {
		return found[len(found)-1]
	}
	return nil
}

func number(message []byte, field protowire.Number) uint64 {
	n, _ := protowire.ConsumeVarint(value(message, field)) // zero if it is missing
	return n
}
