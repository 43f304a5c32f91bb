//go:build !linux

package gobench

import "time"

// sharedClock is empty where no child is ever frozen.
type sharedClock struct{}

func (*sharedClock) add(_, _ time.Duration) {}
func (*sharedClock) close()                 {}

// speaksWithin leaves the waiting to the read that follows.
func (*child) speaksWithin(time.Duration) bool { return true }
