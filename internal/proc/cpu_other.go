//go:build !linux

package proc

import "errors"

// CPUs lists the CPUs that this program may use, or none where it cannot pin.
func CPUs() []int { return nil }

// PinThread fails with errors.ErrUnsupported on this system.
func PinThread([]int) error { return errors.ErrUnsupported }

// Pin fails with errors.ErrUnsupported on this system.
func (p *Process) Pin([]int) error { return errors.ErrUnsupported }
