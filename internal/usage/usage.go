// Package usage marks errors in what the user typed or wrote, as opposed to
// failures to measure. The two end in different exit codes.
package usage

import (
	"errors"
	"fmt"
)

type mistake struct{ error }

func (m mistake) Unwrap() error { return m.error }

// Mark labels err as the user's to correct. It returns nil for nil.
func Mark(err error) error {
	if err == nil {
		return nil
	}
	return mistake{err}
}

// Errorf formats a marked error.
func Errorf(format string, args ...any) error {
	return mistake{fmt.Errorf(format, args...)}
}

// Is reports whether err, or an error that it wraps, was marked.
func Is(err error) bool {
	return errors.As(err, new(mistake))
}
