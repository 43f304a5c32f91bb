package marshal

import (
	"context"
	"encoding/json"
	"math"
	"runtime"
	"strconv"
	"sync"
)

const (
	// minChunk is the fewest records that repay waking another CPU.
	minChunk = 64
	// blockSize is how much JSON shares one allocation: enough to make allocating
	// cheap, and little enough to stay in the CPU's cache until it is copied.
	blockSize = 24 << 10
)

// Tuned encodes without reflection, with one chunk for each CPU at most. The
// price is an encoder that must change whenever Record does, and that whoever
// keeps one result keeps its block from being collected.
func Tuned(ctx context.Context, records []Record) ([][]byte, error) {
	chunks := max(1, min(runtime.GOMAXPROCS(0), len(records)/minChunk))
	return inChunks(ctx, records, chunks, encodeBlocks)
}

var encoders = sync.Pool{New: func() any { return new(encoder) }}

func encodeBlocks(ctx context.Context, records []Record, out [][]byte) error {
	e := encoders.Get().(*encoder)
	defer encoders.Put(e)

	for len(records) > 0 {
		if err := ctx.Err(); err != nil {
			return err
		}
		e.buf, e.ends, e.err = e.buf[:0], e.ends[:0], nil
		for len(e.ends) < len(records) && len(e.buf) < blockSize {
			e.record(&records[len(e.ends)])
			e.ends = append(e.ends, len(e.buf))
		}
		if e.err != nil {
			return e.err
		}
		// Results must not point into e.buf, which is reused. Each one's capacity is
		// capped too, or appending to it would overwrite the next.
		block, start := append([]byte(nil), e.buf...), 0
		for i, end := range e.ends {
			out[i], start = block[start:end:end], end
		}
		records, out = records[len(e.ends):], out[len(e.ends):]
	}
	return nil
}

// encoder writes the same bytes as encoding/json, and leaves rare values to it.
type encoder struct {
	buf  []byte
	ends []int // where in buf each record ends
	err  error
}

func (e *encoder) record(r *Record) {
	e.raw(`{"id":`).string(r.ID)
	e.raw(`,"index":`).int(r.Index)
	e.raw(`,"guid":`).string(r.GUID)
	e.raw(`,"active":`).raw(strconv.FormatBool(r.Active))
	e.raw(`,"balance":`).string(r.Balance)
	e.raw(`,"picture":`).string(r.Picture)
	e.raw(`,"age":`).int(r.Age)
	e.raw(`,"eyeColor":`).string(r.EyeColor)
	e.raw(`,"name":`).string(r.Name)
	e.raw(`,"gender":`).string(r.Gender)
	e.raw(`,"company":`).string(r.Company)
	e.raw(`,"email":`).string(r.Email)
	e.raw(`,"phone":`).string(r.Phone)
	e.raw(`,"address":`).string(r.Address)
	e.raw(`,"about":`).string(r.About)
	e.raw(`,"registered":`).string(r.Registered)
	e.raw(`,"latitude":`).float(r.Latitude)
	e.raw(`,"longitude":`).float(r.Longitude)
	array(e.raw(`,"tags":`), r.Tags, (*encoder).string)
	array(e.raw(`,"friends":`), r.Friends, (*encoder).friend)
	e.raw(`,"greeting":`).string(r.Greeting)
	e.raw(`,"favoriteFruit":`).string(r.FavoriteFruit)
	e.raw(`}`)
}

func (e *encoder) friend(f Friend) {
	e.raw(`{"id":`).int(f.ID)
	e.raw(`,"name":`).string(f.Name)
	e.raw(`}`)
}

func array[T any](e *encoder, items []T, encode func(*encoder, T)) {
	if items == nil {
		e.raw(`null`)
		return
	}
	e.raw(`[`)
	for i, item := range items {
		if i > 0 {
			e.raw(`,`)
		}
		encode(e, item)
	}
	e.raw(`]`)
}

func (e *encoder) raw(s string) *encoder {
	e.buf = append(e.buf, s...)
	return e
}

func (e *encoder) int(n int) {
	e.buf = strconv.AppendInt(e.buf, int64(n), 10)
}

func (e *encoder) float(x float64) {
	// Outside this range encoding/json writes an exponent, or refuses the value.
	if size := math.Abs(x); size >= 1e-6 && size < 1e21 {
		e.buf = strconv.AppendFloat(e.buf, x, 'f', -1, 64)
		return
	}
	e.buf = append(e.buf, e.fallBack(x)...)
}

func (e *encoder) string(s string) {
	e.raw(`"`)
	for {
		n := plainPrefix(s)
		e.raw(s[:n])
		switch {
		case n == len(s):
			e.raw(`"`)
			return
		case s[n] == '"' || s[n] == '\\':
			e.buf = append(e.buf, '\\', s[n])
		case s[n] == '\n':
			e.raw(`\n`)
		default:
			// All the rest, with its closing quote and without its opening one.
			e.buf = append(e.buf, e.fallBack(s[n:])[1:]...)
			return
		}
		s = s[n+1:]
	}
}

func (e *encoder) fallBack(value any) []byte {
	text, err := json.Marshal(value)
	if err != nil {
		e.err = err
	}
	return text
}

// special is 1 for each byte that encoding/json may not copy as it is.
var special = func() (table [256]byte) {
	for c := range table {
		if c < ' ' || c > '~' || c == '"' || c == '\\' || c == '<' || c == '>' || c == '&' {
			table[c] = 1
		}
	}
	return table
}()

// plainPrefix counts the leading bytes of s that are not special. Most of the
// time goes here, so it takes one branch for eight bytes.
func plainPrefix(s string) int {
	rest := s
	for len(rest) >= 8 && special[rest[0]]|special[rest[1]]|special[rest[2]]|special[rest[3]]|
		special[rest[4]]|special[rest[5]]|special[rest[6]]|special[rest[7]] == 0 {
		rest = rest[8:]
	}
	for i := range len(rest) {
		if special[rest[i]] != 0 {
			return len(s) - len(rest) + i
		}
	}
	return len(s)
}
