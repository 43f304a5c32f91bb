//go:build unix

package transport

import "time"

// Now is monotonic time in nanoseconds.
func Now() int64 { return int64(time.Since(epoch)) }
