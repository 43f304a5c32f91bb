// Package media numbers the media types of responses, so that they can be
// counted without allocating.
package media

const (
	// Most is how many types are told apart, counting none and Other.
	Most = 32
	// Other stands for the types beyond Most, and for overlong ones.
	Other = "other"

	longest = 255 // RFC 6838 allows 127 bytes on each side of the slash
)

// Type numbers a media type within its Table. Zero is for none.
type Type uint8

const otherType Type = 1

// Table holds the types that have been seen.
type Table struct {
	names []string
	lower []byte
}

// NewTable returns a table that has seen no types.
func NewTable() *Table { return &Table{names: []string{"", Other}} }

// Name is the type in lower case, without parameters.
func (t *Table) Name(n Type) string { return t.names[n] }

// Find numbers the value of a Content-Type header.
func Find[Text string | []byte](t *Table, value Text) Type {
	t.lower = t.lower[:0]
	for i := 0; i < len(value) && value[i] != ';'; i++ {
		switch c := value[i]; {
		case c == ' ', c == '\t':
		case len(t.lower) == longest, c < ' ', c > '~': // names get printed
			return otherType
		case 'A' <= c && c <= 'Z':
			t.lower = append(t.lower, c-'A'+'a')
		default:
			t.lower = append(t.lower, c)
		}
	}
	for n, name := range t.names {
		if name == string(t.lower) {
			return Type(n)
		}
	}
	if len(t.names) == Most {
		return otherType
	}
	t.names = append(t.names, string(t.lower))
	return Type(len(t.names) - 1)
}
