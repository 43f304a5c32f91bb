package proc

import (
	"errors"
	"time"
)

// Windows counts CPU time in steps of 16 ms, which is too coarse to be of use.

func cpuClock(int) (time.Duration, error)                   { return 0, errors.ErrUnsupported }
func cpuTimes(int) (own, children time.Duration, err error) { return 0, 0, errors.ErrUnsupported }
func (p *Process) groupPids() []int                         { return nil }
