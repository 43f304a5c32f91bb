// Package reach finds the functions that differ between two builds of a program,
// and watches whether a process enters any of them.
package reach

import (
	"bufio"
	"encoding/gob"
	"os"
	"strings"
)

// Program is what the linker says of an executable, under probe.Linker.
type Program struct {
	// Opaque, if set, says why there are no symbols.
	Opaque string
	Arch   string
	// Scanned is the size of the variables that every collection has to scan.
	Scanned int64
	// Symbols begins with the list of the packages' initialisations.
	Symbols []Symbol
}

// Symbol is a function or a piece of data. Its lists index Program.Symbols.
type Symbol struct {
	// Name and Key are set for a function, and Key is unique. Address is zero unless it is linked in.
	Name, Key string
	Address   uint64
	// Hash covers the bytes, and the keys of the functions that they refer to. Of a
	// type's methods it covers those that some interface has, and MethodsHash all.
	Hash, MethodsHash uint64
	// Foreign code was not compiled by Go. Reflects is set if it may call any method by name.
	Foreign, Reflects bool
	// Uses is what the bytes refer to, in order. A type's other methods are in Reflected.
	Uses, Methods, Reflected, Inlined []int32
}

// Read reads the file that the linker wrote.
func Read(path string) (*Program, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	p := new(Program)
	return p, gob.NewDecoder(bufio.NewReader(file)).Decode(p)
}

// mayCall reports whether any chain of references leads to one of the targets from
// the program's start, or from a function of that name in any package.
func (p *Program) mayCall(function string, targets map[int32]bool) bool {
	seen := make([]bool, len(p.Symbols))
	queue, reflects := []int32{0}, false
	for i := range p.Symbols {
		if name := p.Symbols[i].Name; name == "main.main" || strings.HasSuffix(name, "."+function) || strings.HasPrefix(name, "_cgoexp") {
			queue = append(queue, int32(i))
		}
	}
	var reflected []int32
	for len(queue) > 0 {
		at := queue[len(queue)-1]
		if queue = queue[:len(queue)-1]; targets[at] && p.Symbols[at].Address != 0 {
			return true
		}
		if s := &p.Symbols[at]; !seen[at] {
			seen[at], reflects = true, reflects || s.Reflects
			queue, reflected = append(append(queue, s.Uses...), s.Methods...), append(reflected, s.Reflected...)
		}
		if reflects {
			queue, reflected = append(queue, reflected...), nil
		}
	}
	return false
}
