package main

import (
	"io"
	"strconv"
)

// lineSize is room for one user's line, so that a body is allocated only once.
const lineSize = 96

// A responder builds count users and writes one line for each.
type responder func(w io.Writer, count int) error

// variants lists the ways to answer, the baseline first.
var variants = []struct {
	name    string
	route   string
	respond responder
}{
	{"values", "/users-structure", func(w io.Writer, count int) error { return writeValues(w, values(count)) }},
	{"pointers", "/users-pointer-structure", func(w io.Writer, count int) error { return writePointers(w, pointers(count)) }},
	{"separate", "/users-separate-pointers", func(w io.Writer, count int) error { return writePointers(w, separate(count)) }},
	{"tuned", "/users-tuned", func(w io.Writer, count int) error { return writeTuned(w, tuned(count)) }},
}

func writeValues(w io.Writer, users []User) error {
	body := make([]byte, 0, len(users)*lineSize)
	for i := range users {
		body = users[i].appendLine(body)
	}
	_, err := w.Write(body)
	return err
}

func writePointers(w io.Writer, users []*User) error {
	body := make([]byte, 0, len(users)*lineSize)
	for _, user := range users {
		body = user.appendLine(body)
	}
	_, err := w.Write(body)
	return err
}

func (u *User) appendLine(line []byte) []byte {
	line = append(append(line, u.FirstName...), ' ')
	line = append(append(line, u.LastName...), ',')
	line = append(append(line, u.Email...), ',')
	line = append(append(line, u.Phone...), ',')
	line = append(append(line, u.Address...), ',')
	line = strconv.AppendInt(line, u.Birthday, 10)
	return append(line, '\n')
}
