package media

import (
	"bytes"
	"io"
	"strings"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
)

// Coding is a Content-Encoding. Zero is for none, and for any that is not known.
type Coding uint8

const (
	gzipCoding Coding = iota + 1
	deflateCoding
	brotliCoding
	zstdCoding
)

// ParseCoding reads the value of a Content-Encoding header.
func ParseCoding(value string) Coding {
	switch strings.ToLower(strings.TrimSpace(value)) {
	case "gzip", "x-gzip":
		return gzipCoding
	case "deflate":
		return deflateCoding
	case "br":
		return brotliCoding
	case "zstd":
		return zstdCoding
	}
	return 0
}

// Decoder decompresses bodies, and keeps its tables from one to the next.
type Decoder struct {
	in     bytes.Reader
	out    bytes.Buffer
	gzip   gzip.Reader
	brotli brotli.Reader
	zstd   *zstd.Decoder
}

// Decode returns as much of the content as body yields, up to limit bytes. That is
// valid until the next call.
func (d *Decoder) Decode(coding Coding, body []byte, limit int) []byte {
	content, _ := d.DecodeWhole(coding, body, limit) // body may be only the start
	return content
}

// DecodeWhole also says if body is broken, or ends too soon.
func (d *Decoder) DecodeWhole(coding Coding, body []byte, limit int) ([]byte, error) {
	if coding == 0 || len(body) == 0 {
		return body[:min(len(body), limit)], nil
	}
	d.in.Reset(body)
	d.out.Reset()
	content, err := d.open(coding)
	if err == nil {
		_, err = d.out.ReadFrom(io.LimitReader(content, int64(limit)))
	}
	return d.out.Bytes(), err
}

func (d *Decoder) open(coding Coding) (_ io.Reader, err error) {
	switch coding {
	case gzipCoding:
		return &d.gzip, d.gzip.Reset(&d.in)
	case deflateCoding:
		return zlib.NewReader(&d.in)
	case brotliCoding:
		return &d.brotli, d.brotli.Reset(&d.in)
	}
	if d.zstd == nil {
		const largestWindow = 8 << 20 // RFC 9659
		if d.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(largestWindow)); err != nil {
			return nil, err
		}
	}
	return d.zstd, d.zstd.Reset(&d.in)
}
