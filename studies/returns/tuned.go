package main

import (
	"io"
	"strconv"
	"sync"
)

// maxRetained keeps one huge response from holding its memory in the pool.
const maxRetained = 1 << 20

var scratchPool = sync.Pool{New: func() any { return new([]byte) }}

func putScratch(scratch *[]byte) {
	if cap(*scratch) <= maxRetained {
		scratchPool.Put(scratch)
	}
}

// tuned returns values whose strings are all cut from one string: two
// allocations in all, in place of five for each user. The price is that
// whoever keeps one of the strings keeps them all from being collected.
func tuned(count int) []User {
	scratch := scratchPool.Get().(*[]byte)
	defer putScratch(scratch)

	text := (*scratch)[:0]
	for id := range count {
		text = appendFields(text, strconv.Itoa(id))
	}
	*scratch = text

	rest := string(text)
	users := make([]User, count)
	for id := range users {
		user := &users[id]
		user.FirstName, rest = cutField(rest)
		user.LastName, rest = cutField(rest)
		user.Email, rest = cutField(rest)
		user.Phone, rest = cutField(rest)
		user.Address, rest = cutField(rest)
		user.Birthday = birthday(id)
	}
	return users
}

// appendFields appends the five strings of the user with the number n.
func appendFields(text []byte, n string) []byte {
	text = appendField(text, "First", n, "")
	text = appendField(text, "Last", n, "")
	text = appendField(text, "user", n, "@example.com")
	text = appendField(text, "+1-555-01", n, "")
	return appendField(text, "", n, " Mill Lane")
}

// appendField puts a field's length before it. One byte holds it, since a
// field is a short constant and a number.
func appendField(text []byte, prefix, n, suffix string) []byte {
	text = append(text, byte(len(prefix)+len(n)+len(suffix)))
	return append(append(append(text, prefix...), n...), suffix...)
}

func cutField(text string) (field, rest string) {
	end := 1 + int(text[0])
	return text[1:end], text[end:]
}

// writeTuned reuses the body's buffer, which an io.Writer must not keep.
func writeTuned(w io.Writer, users []User) error {
	scratch := scratchPool.Get().(*[]byte)
	defer putScratch(scratch)

	body := (*scratch)[:0]
	for i := range users {
		body = users[i].appendLine(body)
	}
	*scratch = body
	_, err := w.Write(body)
	return err
}
