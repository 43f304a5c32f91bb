package load

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"iter"
	"math"
	"math/bits"
	"time"
)

const (
	// Each doubling of latency is cut into 2^precision buckets: they are at most
	// a microsecond wide up to 2 ms, and 0.1% wide beyond.
	precision = 10
	// rangeBits of nanoseconds hold 19 hours. Longer samples share the last bucket.
	rangeBits = 46
	buckets   = (rangeBits - precision + 1) << precision
	// Buckets are allocated in pages of 1 kB, as samples reach them.
	pageSize = 128
)

// Histogram counts durations in bounded memory. The zero value is empty.
// Merging loses nothing: the sum of two is the histogram of all their samples.
// A copy shares storage with its original; use Merge to make a separate one.
type Histogram struct {
	pages    []*[pageSize]int64
	count    int64
	sum      float64 // nanoseconds; an int64 would overflow in a day of heavy load
	min, max int64
}

func bucketOf(ns int64) int {
	shift := max(bits.Len64(uint64(ns))-precision-1, 0)
	return min(shift<<precision+int(ns>>shift), buckets-1)
}

// middleOf is the value that stands for a bucket.
func middleOf(bucket int) int64 {
	shift := max(bucket>>precision-1, 0)
	return int64(bucket-shift<<precision)<<shift + 1<<shift>>1
}

// Record adds one sample.
func (h *Histogram) Record(d time.Duration) {
	ns := max(int64(d), 0)
	bucket := bucketOf(ns)
	h.page(bucket / pageSize)[bucket%pageSize]++
	h.include(1, float64(ns), ns, ns)
}

func (h *Histogram) include(count int64, sum float64, least, most int64) {
	if h.count == 0 || least < h.min {
		h.min = least
	}
	h.max = max(h.max, most)
	h.count += count
	h.sum += sum
}

func (h *Histogram) page(i int) *[pageSize]int64 {
	if h.pages == nil {
		h.pages = make([]*[pageSize]int64, buckets/pageSize)
	}
	if h.pages[i] == nil {
		h.pages[i] = new([pageSize]int64)
	}
	return h.pages[i]
}

// used yields the pages that may hold samples.
func (h *Histogram) used(yield func(int, *[pageSize]int64) bool) {
	if h.count == 0 {
		return
	}
	for i := bucketOf(h.min) / pageSize; i <= bucketOf(h.max)/pageSize; i++ {
		if h.pages[i] != nil && !yield(i, h.pages[i]) {
			return
		}
	}
}

// filled yields each bucket that holds samples and its count, in rising order.
func (h *Histogram) filled() iter.Seq2[int, int64] {
	return func(yield func(int, int64) bool) {
		for i, page := range h.used {
			for j, n := range page {
				if n != 0 && !yield(i*pageSize+j, n) {
					return
				}
			}
		}
	}
}

// Merge adds all of other's samples.
func (h *Histogram) Merge(other *Histogram) {
	if other.count == 0 {
		return
	}
	for i, from := range other.used {
		to := h.page(i)
		for j, n := range from {
			to[j] += n
		}
	}
	h.include(other.count, other.sum, other.min, other.max)
}

// Reset empties the histogram and keeps its storage.
func (h *Histogram) Reset() {
	for _, page := range h.used {
		clear(page[:])
	}
	*h = Histogram{pages: h.pages}
}

// Count is the number of samples.
func (h *Histogram) Count() int64 { return h.count }

// Mean is exact, and zero without samples.
func (h *Histogram) Mean() time.Duration { return time.Duration(h.sum / float64(max(h.count, 1))) }

// Quantile is the smallest sample that a fraction q of all samples do not
// exceed. It is exact for 0 and 1, and zero without samples.
func (h *Histogram) Quantile(q float64) time.Duration {
	rank := rankOf(q, h.count)
	if rank >= h.count {
		return time.Duration(h.max)
	}
	if rank > 1 {
		for bucket, n := range h.filled() {
			if rank -= n; rank <= 0 {
				return time.Duration(h.valueOf(bucket))
			}
		}
	}
	return time.Duration(h.min)
}

func (h *Histogram) valueOf(bucket int) int64 { return min(max(middleOf(bucket), h.min), h.max) }

// rankOf is the position, from 1, of quantile q among count sorted samples.
func rankOf(q float64, count int64) int64 {
	const rounding = 1 - 1e-14 // 0.07 of 100 is 7, not 7.000…1
	return max(int64(math.Ceil(q*float64(count)*rounding)), 1)
}

type histogramJSON struct {
	Sum float64 `json:"sum,omitempty"`
	Min int64   `json:"min,omitempty"`
	Max int64   `json:"max,omitempty"`
	// Buckets holds a varint for each filled bucket: twice its distance from the
	// last, plus one if a count other than 1 follows. Most take a single byte,
	// so that many more requests cost a coordinator little more.
	Buckets []byte `json:"buckets,omitempty"`
}

// MarshalJSON writes the filled buckets alone.
func (h Histogram) MarshalJSON() ([]byte, error) {
	out, last := histogramJSON{Sum: h.sum, Min: h.min, Max: h.max}, 0
	for bucket, n := range h.filled() {
		if step := uint64(bucket-last) << 1; n == 1 {
			out.Buckets = binary.AppendUvarint(out.Buckets, step)
		} else {
			out.Buckets = binary.AppendUvarint(binary.AppendUvarint(out.Buckets, step|1), uint64(n))
		}
		last = bucket
	}
	return json.Marshal(out)
}

// UnmarshalJSON replaces the histogram with one that MarshalJSON wrote.
func (h *Histogram) UnmarshalJSON(data []byte) error {
	var in histogramJSON
	if err := json.Unmarshal(data, &in); err != nil {
		return err
	}
	*h = Histogram{sum: in.Sum, min: in.Min, max: in.Max}
	for bucket, rest := 0, bytes.NewReader(in.Buckets); rest.Len() > 0; {
		step, err := binary.ReadUvarint(rest)
		count := uint64(1)
		if err == nil && step&1 != 0 {
			count, err = binary.ReadUvarint(rest)
		}
		bucket += int(min(step>>1, buckets))
		n := int64(count)
		if err != nil || in.Min < 0 || in.Max < in.Min || bucket < bucketOf(in.Min) || bucket > bucketOf(in.Max) || n <= 0 {
			return errors.New("malformed histogram")
		}
		h.page(bucket / pageSize)[bucket%pageSize] += n
		h.count += n
	}
	return nil
}
