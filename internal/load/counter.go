package load

// Counter lets generators that are used one after the other go on with
// {{counter}} where the last of them stopped. The zero value starts at 1.
//
// Each generator keeps its own turn of targets. Where these are on several
// servers, one may get ahead of another, and values are then skipped.
type Counter struct{ used int64 }

// resume returns what a job must add to its requests' numbers for all of them to be unused.
func (c *Counter) resume(origins []*origin) (shift int64) {
	lowest := int64(never)
	for _, o := range origins {
		lowest = min(lowest, o.number(o.drawn()))
	}
	return c.used - lowest
}

// record notes how far a job got. before is what each origin had drawn at its start.
func (c *Counter) record(origins []*origin, before []int64, shift int64) {
	for i, o := range origins {
		if n := o.drawn(); n > before[i] {
			c.used = max(c.used, o.number(n-1)+shift+1)
		}
	}
}

// begin sets a job's shift, and returns the function to call when it has ended.
func (c *Counter) begin(j *job, origins []*origin) (done func()) {
	before := make([]int64, len(origins))
	for i, o := range origins {
		before[i] = o.drawn()
	}
	j.shift = c.resume(origins)
	return func() { c.record(origins, before, j.shift) }
}
