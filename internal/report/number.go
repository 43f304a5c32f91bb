package report

import (
	"math"
	"strconv"
	"strings"

	"github.com/twinlap/twinlap/internal/result"
)

// unknown stands where a value was not measured.
const unknown = "-"

// significant writes v to three significant digits, or whole when it is longer.
func significant(v float64) string {
	decimals := 0
	switch size := math.Abs(v); {
	case size == 0:
	case size < 0.0001:
		return strconv.FormatFloat(v, 'e', 1, 64)
	case size < 99.95:
		// The factor counts digits after rounding: 9.996 is "10.0".
		decimals = 2 - int(math.Floor(math.Log10(size*1.0005)))
	}
	return strconv.FormatFloat(v, 'f', decimals, 64)
}

// scaled divides v by a thousand until it is short, and says which of the
// units it reached.
func scaled(v float64, units ...string) (float64, string) {
	for len(units) > 1 && math.Abs(v) >= 999.5 {
		v, units = v/1000, units[1:]
	}
	return v, units[0]
}

// trimZeros drops the zeros that end a fraction.
func trimZeros(number string) string {
	if !strings.Contains(number, ".") || strings.Contains(number, "e") {
		return number
	}
	return strings.TrimSuffix(strings.TrimRight(number, "0"), ".")
}

// Seconds formats a measured time: "3.10 µs".
func Seconds(v float64) string {
	if v == 0 {
		return "0 s"
	}
	v, unit := scaled(v*1e9, "ns", "µs", "ms", "s")
	return significant(v) + " " + unit
}

// preciseMillis formats a latency to the microsecond: "12.345 ms".
func preciseMillis(v float64) string { return strconv.FormatFloat(v*1e3, 'f', 3, 64) + " ms" }

// roundSeconds formats a time that is round, as on an axis: "10 ms".
func roundSeconds(v float64) string { return roundValue(Seconds(v)) }

// roundValue drops the zeros that only show precision from a formatted value.
func roundValue(text string) string {
	end := strings.LastIndexAny(text, "0123456789") + 1
	return trimZeros(text[:end]) + text[end:]
}

// percentile names a point of a latency curve: "p99.9".
func percentile(percent float64) string {
	switch percent {
	case 0:
		return "min"
	case 100:
		return "max"
	}
	return "p" + trimZeros(strconv.FormatFloat(percent, 'f', 5, 64))
}

// Elapsed formats a time that someone waited: "8.2 s", "3 min 20 s".
func Elapsed(seconds float64) string {
	pair := func(n int, large, small string) string {
		if n%60 == 0 {
			return strconv.Itoa(n/60) + large
		}
		return strconv.Itoa(n/60) + large + " " + strconv.Itoa(n%60) + small
	}
	switch whole := int(math.Round(seconds)); {
	case seconds > 0 && seconds < 1:
		return Seconds(seconds)
	case whole < 60:
		return trimZeros(strconv.FormatFloat(seconds, 'f', 1, 64)) + " s"
	case whole < 3600:
		return pair(whole, " min", " s")
	default:
		return pair((whole+30)/60, " h", " min")
	}
}

// Bytes formats a size in decimal units: "1.54 kB".
func Bytes(v float64) string {
	v, unit := scaled(v, "B", "kB", "MB", "GB", "TB")
	if unit == "B" {
		return small(v) + " B"
	}
	return significant(v) + " " + unit
}

// Number formats a measured quantity that has no unit: "2.5", "18.6k".
func Number(v float64) string {
	v, unit := scaled(v, "", "k", "M", "G", "T")
	if unit == "" {
		return small(v)
	}
	return significant(v) + unit
}

// small writes a number under a thousand, so that 3 allocations are not "3.00".
func small(v float64) string { return trimZeros(significant(v)) }

// Count formats an exact count: "1,234,567".
func Count(n int64) string {
	digits := strconv.FormatInt(n, 10)
	for i := len(digits) - 3; i > 0 && digits[i-1] != '-'; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// Rate formats requests a second, without the unit: "18,554", "49.9".
func Rate(v float64) string {
	if v < 99.95 {
		return small(v)
	}
	return Count(int64(math.Round(v)))
}

// Percent formats a fraction: "5.1%", "37%". Only none is "0%" and only all is
// "100%", so that one failure in a million still shows.
func Percent(fraction float64) string {
	v := fraction * 100
	switch size := math.Abs(v); {
	case size == 0:
		return "0%"
	case size < 0.1:
		rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'e', 0, 64), 64)
		return strconv.FormatFloat(rounded, 'f', -1, 64) + "%"
	case size < 9.95:
		return strconv.FormatFloat(v, 'f', 1, 64) + "%"
	case size > 99 && size < 100:
		return strconv.FormatFloat(math.Trunc(v*10)/10, 'f', 1, 64) + "%"
	}
	return strconv.FormatFloat(v, 'f', 0, 64) + "%"
}

// roundPercent formats a fraction that someone chose, such as a margin: "2%".
func roundPercent(fraction float64) string { return small(fraction*100) + "%" }

// changePercent formats the size of a relative change. No measurement resolves
// less than a tenth of a percent.
func changePercent(fraction float64) string {
	if math.Abs(fraction) < 0.001 {
		return strconv.FormatFloat(math.Abs(fraction)*100, 'f', 1, 64) + "%"
	}
	return Percent(math.Abs(fraction))
}

// SignedPercent formats a relative change with its sign: "+5.1%".
func SignedPercent(fraction float64) string {
	switch text := changePercent(fraction); {
	case text == "0.0%":
		return text
	case fraction < 0:
		return "-" + text
	default:
		return "+" + text
	}
}

// factor formats a ratio: "1.42x", "3.2x", "18x".
func factor(ratio float64) string {
	switch {
	case ratio < 1.995:
		return strconv.FormatFloat(ratio, 'f', 2, 64) + "x"
	case ratio < 9.95:
		return strconv.FormatFloat(ratio, 'f', 1, 64) + "x"
	case ratio < 1e6:
		return Count(int64(math.Round(ratio))) + "x"
	}
	return strconv.FormatFloat(ratio, 'e', 0, 64) + "x"
}

// Value formats a metric's value as its unit suggests.
func Value(unit string, v float64) string {
	u := result.UnitOf(unit)
	// Allocations by the runtime itself leave a trace in a mean over millions of ops.
	if u.Counted {
		v = math.Round(v*1000) / 1000
	}
	switch u.Quantity {
	case result.Seconds:
		return Seconds(v)
	case result.Bytes:
		return Bytes(v)
	default:
		return Number(v)
	}
}

// optional formats a value that may be unknown.
func optional(v *float64, format func(float64) string) string {
	if v == nil {
		return unknown
	}
	return format(*v)
}

// plural counts things: "1 round", "14 rounds".
func plural(n int, thing string) string {
	if n != 1 {
		thing += "s"
	}
	return Count(int64(n)) + " " + thing
}
