package marshal

import (
	"bytes"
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

// scratch is where a block is put together.
type scratch struct {
	text []byte
	ends []int // where in text each record ends
}

var scratchPool = sync.Pool{New: func() any { return new(scratch) }}

func encodeBlocks(ctx context.Context, records []Record, out [][]byte) (err error) {
	s := scratchPool.Get().(*scratch)
	defer scratchPool.Put(s)

	for len(records) > 0 {
		if err = ctx.Err(); err != nil {
			return err
		}
		s.text, s.ends = s.text[:0], s.ends[:0]
		for len(s.ends) < len(records) && len(s.text) < blockSize {
			if s.text, err = appendRecord(s.text, &records[len(s.ends)]); err != nil {
				return err
			}
			s.ends = append(s.ends, len(s.text))
		}
		// Results must not point into s.text, which is reused. Each one's capacity is
		// capped too, or appending to it would overwrite the next.
		block, start := bytes.Clone(s.text), 0
		for i, end := range s.ends {
			out[i], start = block[start:end:end], end
		}
		records, out = records[len(s.ends):], out[len(s.ends):]
	}
	return nil
}

// appendRecord writes the same bytes as encoding/json, and leaves rare values to
// it. The buffer is passed along and not kept in a struct, where each append
// would cost a write barrier whenever the collector runs.
func appendRecord(b []byte, r *Record) (_ []byte, err error) {
	b = appendString(append(b, `{"id":`...), r.ID)
	b = appendInt(append(b, `,"index":`...), r.Index)
	b = appendString(append(b, `,"guid":`...), r.GUID)
	b = strconv.AppendBool(append(b, `,"active":`...), r.Active)
	b = appendString(append(b, `,"balance":`...), r.Balance)
	b = appendString(append(b, `,"picture":`...), r.Picture)
	b = appendInt(append(b, `,"age":`...), r.Age)
	b = appendString(append(b, `,"eyeColor":`...), r.EyeColor)
	b = appendString(append(b, `,"name":`...), r.Name)
	b = appendString(append(b, `,"gender":`...), r.Gender)
	b = appendString(append(b, `,"company":`...), r.Company)
	b = appendString(append(b, `,"email":`...), r.Email)
	b = appendString(append(b, `,"phone":`...), r.Phone)
	b = appendString(append(b, `,"address":`...), r.Address)
	b = appendString(append(b, `,"about":`...), r.About)
	b = appendString(append(b, `,"registered":`...), r.Registered)
	if b, err = appendFloat(append(b, `,"latitude":`...), r.Latitude); err != nil {
		return nil, err
	}
	if b, err = appendFloat(append(b, `,"longitude":`...), r.Longitude); err != nil {
		return nil, err
	}
	b = appendArray(append(b, `,"tags":`...), r.Tags, appendString)
	b = appendArray(append(b, `,"friends":`...), r.Friends, appendFriend)
	b = appendString(append(b, `,"greeting":`...), r.Greeting)
	b = appendString(append(b, `,"favoriteFruit":`...), r.FavoriteFruit)
	return append(b, '}'), nil
}

func appendFriend(b []byte, f Friend) []byte {
	b = appendInt(append(b, `{"id":`...), f.ID)
	b = appendString(append(b, `,"name":`...), f.Name)
	return append(b, '}')
}

func appendArray[T any](b []byte, items []T, appendItem func([]byte, T) []byte) []byte {
	if items == nil {
		return append(b, "null"...)
	}
	b = append(b, '[')
	for i, item := range items {
		if i > 0 {
			b = append(b, ',')
		}
		b = appendItem(b, item)
	}
	return append(b, ']')
}

func appendInt(b []byte, n int) []byte {
	return strconv.AppendInt(b, int64(n), 10)
}

func appendFloat(b []byte, x float64) ([]byte, error) {
	// Outside this range encoding/json writes an exponent, or refuses the value.
	if size := math.Abs(x); size >= 1e-6 && size < 1e21 {
		return strconv.AppendFloat(b, x, 'f', -1, 64), nil
	}
	text, err := json.Marshal(x)
	return append(b, text...), err
}

func appendString(b []byte, s string) []byte {
	b = append(b, '"')
	for {
		n := plainPrefix(s)
		b = append(b, s[:n]...)
		switch {
		case n == len(s):
			return append(b, '"')
		case s[n] == '"' || s[n] == '\\':
			b = append(b, '\\', s[n])
		case s[n] == '\n':
			b = append(b, `\n`...)
		default:
			rest, _ := json.Marshal(s[n:]) // a string never fails
			return append(b, rest[1:]...)  // all but its opening quote
		}
		s = s[n+1:]
	}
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
