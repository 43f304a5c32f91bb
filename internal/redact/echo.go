package redact

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unsafe"
)

// longestWhole bounds the texts that are looked for whole, and read for labels. No
// quoted output is longer.
const longestWhole = 16 << 10

// hidden holds what this process has hidden. texts maps each value to whether it is
// certainly a credential. always is for maskAlways, and pending for BeforeQuoting.
var hidden = struct {
	sync.Mutex
	texts   map[string]bool
	always  []string
	pending []func()
}{texts: map[string]bool{}}

func remember(text string, certain bool) {
	hidden.Lock()
	defer hidden.Unlock()
	hidden.texts[text] = certain || hidden.texts[text]
}

// FromEnvironment is for a value that a file takes from a variable. Unless it is known
// to be harmless, it is hidden wherever the file puts it.
func FromEnvironment(name, value string) {
	isURL := strings.Contains(value, "://") && URL(value) == value
	if value == "" || !suggestive(name) && (isURL || harmless(value)) {
		return
	}
	remember(value, suggestive(name))
	hidden.Lock()
	defer hidden.Unlock()
	if !slices.Contains(hidden.always, value) {
		hidden.always = append(hidden.always, value)
		// Longest first, so that a value which contains another is masked whole.
		slices.SortStableFunc(hidden.always, func(a, b string) int { return len(b) - len(a) })
	}
}

// IfCredential is FromEnvironment for a file's own variable, most of which are parts of a URL.
func IfCredential(name, value string) {
	if credential(name) {
		FromEnvironment(name, value)
	}
}

// maskAlways masks the values given to FromEnvironment, even in a text that looks harmless.
func maskAlways(text string) string {
	hidden.Lock()
	defer hidden.Unlock()
	for _, value := range hidden.always {
		text = strings.ReplaceAll(text, value, Mask)
	}
	return text
}

// BeforeQuoting puts off hide until there is a text to take secrets out of. For a
// million targets it takes seconds, and most runs quote nothing.
func BeforeQuoting(hide func()) {
	hidden.Lock()
	defer hidden.Unlock()
	hidden.pending = append(hidden.pending, sync.OnceFunc(hide))
}

// HideBytes is Hide without a copy, for data that never changes.
func HideBytes(data []byte) { remember(unsafe.String(unsafe.SliceData(data), len(data)), false) }

var (
	// A name and its value, as in a header, JSON, a query or a flag.
	labelled = pattern(`([\w-]+)\\?["']?[ \t]*(:|=)[ \t]*\[?(?:\\?"((?:[^"\\\n]|\\[^"])*)|'([^'\n]*)|((?i:(?:bearer|basic|token) )?[^\s"',;&\]})]+))`)
	// A URL's user part ends at the last @ before its path.
	userPassword = pattern(`://[^\s/:@]*:([^\s/]+)@`)
	scheme       = pattern(`^(?i:bearer|basic|token) +`)
)

// Known returns text without anything that has been hidden, and without the
// credentials in this process's environment.
func Known(text string) string { return newHunt(text).run() }

// Output is Known for what a child or a server has said, which may hold secrets of
// its own. It also hides what the text itself labels as one.
func Output(text string) string {
	h := newHunt(text)
	h.addLabelled(text, true)
	return h.run()
}

// Response is Output for a server's answer, in which any generated word may be a token.
func Response(text string) string { return maskWords(Output(text), looksRandom) }

// hunt gathers what is to be taken out of one text.
type hunt struct {
	text string
	// phrases are the secrets found in the text. unusual holds the text's unusual words, and
	// whether each is part of a secret.
	phrases, unusual map[string]bool
}

func newHunt(text string) *hunt {
	h := &hunt{text: text, phrases: map[string]bool{}, unusual: map[string]bool{}}
	if text == "" {
		return h
	}
	for start, end := range words(text) {
		if word := text[start:end]; unusual(word) {
			h.unusual[word] = false
		}
	}
	for _, pair := range os.Environ() {
		// Most of an environment is paths and versions, which a log must be able to show.
		switch name, value, _ := strings.Cut(pair, "="); {
		case credential(name):
			h.add(value, true)
		case strings.ContainsAny(value, "=@:"):
			h.addLabelled(value, false)
		case !strings.HasPrefix(value, "/") && (suggestive(name) && anyWord(value, unusual) || anyWord(value, looksRandom)):
			h.add(value, false)
		}
	}
	hidden.Lock()
	pending := hidden.pending
	hidden.Unlock()
	for _, hide := range pending {
		hide()
	}
	hidden.Lock()
	defer hidden.Unlock()
	for secret, certain := range hidden.texts {
		h.add(secret, certain)
		h.addLabelled(secret[:min(len(secret), longestWhole)], false)
	}
	return h
}

// add hunts a secret and its unusual words. An ordinary word goes only if it is a
// credential for certain: "X-Mode: fast" must not blank out every "fast".
func (h *hunt) add(secret string, certain bool) {
	const shortest = 3
	if len(h.unusual) > 0 {
		for start, end := range words(secret) {
			if _, found := h.unusual[secret[start:end]]; found {
				h.unusual[strings.Clone(secret[start:end])] = true
			}
		}
	}
	if certain {
		secret = scheme().ReplaceAllString(secret, "")
	}
	if len(secret) < shortest || len(secret) > longestWhole || secret == Mask || !certain && (len(secret) < 2*shortest || harmless(secret)) {
		return
	}
	quoted := strconv.Quote(secret)
	inJSON, _ := json.Marshal(secret) // a string always encodes
	for _, form := range []string{secret, quoted[1 : len(quoted)-1], string(inJSON[1 : len(inJSON)-1]), url.QueryEscape(secret), url.PathEscape(secret)} {
		if strings.Contains(h.text, form) {
			h.phrases[form] = true
		}
	}
}

// addLabelled hunts the values that text itself calls secrets. In prose, as in
// "token: expired", a plain word is none.
func (h *hunt) addLabelled(text string, prose bool) {
	for _, m := range userPassword().FindAllStringSubmatch(text, -1) {
		h.add(m[1], true)
	}
	for {
		m := labelled().FindStringSubmatchIndex(text)
		if m == nil {
			return
		}
		group := func(n int) string { return text[max(m[2*n], 0):max(m[2*n+1], 0)] }
		name, value := group(1), group(3)+group(4)+group(5)
		bare := prose && group(2) == ":" && group(5) != ""
		if credential(name) && (!bare || !harmless(value)) || suggestive(name) && anyWord(value, unusual) {
			h.add(value, true)
		}
		text = text[m[5]:] // the value may hold further names
	}
}

func (h *hunt) run() string {
	text := h.text
	// Longest first, so that a secret which contains another goes whole.
	for _, phrase := range slices.SortedFunc(maps.Keys(h.phrases), func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) }) {
		if strings.ContainsFunc(phrase, func(r rune) bool { return r > 'z' || !alphanumeric(byte(r)) }) || unusual(phrase) {
			text = strings.ReplaceAll(text, phrase, Mask)
		} else {
			text = maskWords(text, func(word string) bool { return word == phrase })
		}
	}
	return maskWords(text, func(word string) bool { return h.unusual[word] })
}
