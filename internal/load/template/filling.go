package template

import "math/rand/v2"

// Filling is one filled-in text, made a piece at a time: a large body is on its
// way on many connections at once.
type Filling struct {
	counter int64
	values  []string
	random  *rand.Rand
	// text comes next, and then the place of parts[0] and all after it.
	text  string
	parts []part
	tail  string
	// made holds what is ready, of which Next has handed out the first given bytes.
	made        []byte
	given, left int
}

// Fill begins a filling.
func (t *Template) Fill(counter int64) *Filling {
	// The length has to be sent first, so every value is drawn twice from one seed.
	seed := rand.Uint64()
	f := &Filling{counter: counter, values: t.rows.For(counter), random: rand.New(rand.NewPCG(seed, 0)), parts: t.parts, tail: t.tail, left: len(t.tail)}
	for i := range t.parts {
		f.made = t.parts[i].append(f.made[:0], counter, f.values, f.random)
		f.left += len(t.parts[i].text) + len(f.made)
	}
	f.made, f.random = f.made[:0], rand.New(rand.NewPCG(seed, 0))
	f.loadText()
	return f
}

func (f *Filling) loadText() {
	if f.text = f.tail; len(f.parts) > 0 {
		f.text = f.parts[0].text
	}
}

// Len is how many bytes are still to come.
func (f *Filling) Len() int { return f.left }

// Next returns at least one and at most n of them, valid until the next call.
func (f *Filling) Next(n int) []byte {
	const longest = 32 << 10
	n = min(n, f.left, longest)
	f.made = f.made[:copy(f.made, f.made[f.given:])]
	for len(f.made) < n {
		if f.text == "" {
			f.made, f.parts = f.parts[0].append(f.made, f.counter, f.values, f.random), f.parts[1:]
			f.loadText()
			continue
		}
		take := min(len(f.text), n-len(f.made))
		f.made, f.text = append(f.made, f.text[:take]...), f.text[take:]
	}
	f.given, f.left = n, f.left-n
	return f.made[:n]
}
