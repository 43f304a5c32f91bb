package proc

// macOS shows no other process's threads without a debugger's rights.

func (p *Process) threads() []int                        { return nil }
func (p *Process) runnable([]int) []int                  { return nil }
func (p *Process) threadTimes([]int) ThreadTimes         { return nil }
func (p *Process) stopThreads([]int) bool                { return false }
func (p *Process) placeThreads([]int, int) (free func()) { return func() {} }
