package reach

// diff compares two programs. Functions are paired by name. Data is paired by the
// place from which it is used, since the compiler numbers much of it as it comes.
type diff struct {
	base, head *Program
	pairs      []pair
	index      map[[2]int32]int
	// methodsDiffer is set if a type has gained or lost a method.
	methodsDiffer bool
}

type pair struct {
	base, head int32
	differs    bool
	// users are the pairs that refer to this one.
	users []int
}

// compare returns the head's functions whose code differs, or any data that the code
// can reach. A function that it merely calls does not count. Symbol 0 is among them
// if other packages are initialised.
func compare(base, head *Program) (changed map[int32]bool, methodsDiffer bool) {
	d := &diff{base: base, head: head, index: map[[2]int32]int{}}
	byKey := map[string]int32{}
	for i := range base.Symbols {
		if s := &base.Symbols[i]; s.Key != "" {
			byKey[s.Key] = int32(i)
		}
	}
	changed = map[int32]bool{}
	d.pair(0, 0)
	for i := range head.Symbols {
		if s := &head.Symbols[i]; s.Key == "" {
			continue
		} else if at, found := byKey[s.Key]; found && (s.Address == 0 || base.Symbols[at].Address != 0) {
			d.pair(at, int32(i))
		} else {
			changed[int32(i)] = true
		}
	}
	roots := len(d.pairs)
	for i := 0; i < len(d.pairs); i++ { //nolint:intrange // the list grows meanwhile
		d.follow(i)
	}
	for i := range d.pairs {
		if p := d.pairs[i]; base.Symbols[p.base].Hash != head.Symbols[p.head].Hash {
			d.mark(i)
		}
	}
	for _, p := range d.pairs[:roots] {
		if p.differs {
			changed[p.head] = true
		}
	}
	return changed, d.methodsDiffer
}

func (d *diff) pair(base, head int32) int {
	at, known := d.index[[2]int32{base, head}]
	if !known {
		at = len(d.pairs)
		d.index[[2]int32{base, head}], d.pairs = at, append(d.pairs, pair{base: base, head: head})
	}
	return at
}

// follow pairs the data that a pair uses. Equal hashes mean that the two lists match.
func (d *diff) follow(at int) {
	base, head := &d.base.Symbols[d.pairs[at].base], &d.head.Symbols[d.pairs[at].head]
	if base.Hash != head.Hash {
		return
	}
	d.methodsDiffer = d.methodsDiffer || base.MethodsHash != head.MethodsHash
	for i, used := range head.Uses {
		if d.head.Symbols[used].Key == "" {
			data := d.pair(base.Uses[i], used)
			d.pairs[data].users = append(d.pairs[data].users, at)
		}
	}
}

func (d *diff) mark(at int) {
	if p := &d.pairs[at]; !p.differs {
		p.differs = true
		for _, user := range p.users {
			d.mark(user)
		}
	}
}
