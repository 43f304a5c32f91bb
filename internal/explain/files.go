package explain

import (
	"bytes"
	"fmt"

	"github.com/google/pprof/profile"
)

// savedSource bounds the source that is saved for one side of one case.
const savedSource = 8 << 20

// Files returns profiles for `go tool pprof`: allocs holds only what was
// allocated between the two snapshots. One that was not taken is nil. They name
// the user's files by the paths that keep returns, since a checkout does not last.
func (p Profiles) Files(keep func(name string, text []byte) (string, error)) (cpu, allocs []byte, err error) {
	k := keeper{p.Code, keep, make(map[string]string), savedSource}
	if len(p.CPU) > 0 {
		prof, err := p.timed()
		if err != nil {
			return nil, nil, fmt.Errorf("read a CPU profile: %w", err)
		}
		if cpu, err = k.write(prof); err != nil {
			return nil, nil, err
		}
	}
	if len(p.AllocsAfter) == 0 {
		return cpu, nil, nil
	}
	delta, err := p.allocated()
	if err != nil {
		return nil, nil, fmt.Errorf("read an allocation profile: %w", err)
	}
	allocs, err = k.write(delta)
	return cpu, allocs, err
}

// keeper saves the user's files that a profile names, up to room bytes in all.
type keeper struct {
	code Code
	keep func(name string, text []byte) (string, error)
	kept map[string]string
	room int
}

func (k *keeper) write(prof *profile.Profile) ([]byte, error) {
	if k.code == nil {
		return marshal(prof)
	}
	for _, f := range prof.Function {
		name := k.code.Name(f.Filename)
		if name == "" {
			continue
		}
		if k.kept[name] == "" {
			k.kept[name] = name
			if text := readSource(k.code, name); text != "" && len(text) <= k.room {
				saved, err := k.keep(name, []byte(text))
				if err != nil {
					return nil, err
				}
				k.kept[name], k.room = saved, k.room-len(text)
			}
		}
		f.Filename = k.kept[name]
	}
	return marshal(prof)
}

func marshal(prof *profile.Profile) ([]byte, error) {
	var file bytes.Buffer
	err := prof.Write(&file)
	return file.Bytes(), err
}

// Merge adds up profiles of one kind.
func Merge(profiles []*profile.Profile) ([]byte, error) {
	merged, err := profile.Merge(profiles)
	if err != nil {
		return nil, err
	}
	return marshal(merged)
}
