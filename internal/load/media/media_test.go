package media

import (
	"strconv"
	"strings"
	"testing"
)

func TestFind(t *testing.T) {
	table := NewTable()
	for value, want := range map[string]string{
		"": "", "Text/HTML ; charset=utf-8": "text/html", "text/html": "text/html",
		"a/\x1b": Other, strings.Repeat("a", longest+1): Other,
	} {
		if got := table.Name(Find(table, value)); got != want {
			t.Errorf("%q: got %q, want %q", value, got, want)
		}
	}
	for i := range 2 * Most {
		if n := Find(table, "a/"+strconv.Itoa(i)); n >= Most || i >= Most && table.Name(n) != Other {
			t.Fatalf("type %d is number %d", i, n)
		}
	}
	known, beyond := []byte("TEXT/html"), []byte("b/b")
	if n := testing.AllocsPerRun(100, func() { Find(table, known); Find(table, beyond) }); n > 0 {
		t.Errorf("%g allocations", n)
	}
}
