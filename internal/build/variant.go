package build

import (
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/twinlap/twinlap/internal/redact"
	"github.com/twinlap/twinlap/internal/usage"
)

// Variant is one way to build and run a source.
type Variant struct {
	Name string
	// Env holds KEY=value pairs, for the go command and for the program. Flags
	// are those of `go build`, and Args the program's own.
	Env, Flags, Args []string
}

var (
	assignment = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*=`)

	// The flags of `go build` that bear on the program that comes out.
	valueFlags = []string{
		"asmflags", "buildmode", "covermode", "coverpkg", "gcflags", "installsuffix", "ldflags",
		"mod", "modfile", "overlay", "p", "pgo", "pkgdir", "tags", "toolexec",
	}
	switchFlags = []string{"a", "asan", "buildvcs", "cover", "linkshared", "modcacherw", "msan", "race", "trimpath"}
)

// ParseVariant reads NAME=SETTINGS. The settings are words as a shell splits
// them: environment variables, build flags, and after "--" arguments.
func ParseVariant(text string) (Variant, error) {
	name, settings, found := strings.Cut(text, "=")
	v := Variant{Name: strings.TrimSpace(name)}
	if !found || v.Name == "" || strings.HasPrefix(v.Name, "-") {
		return Variant{}, usage.Errorf("a variant needs a name and an equals sign before its settings, as in stock= or lazy='GOGC=400 -tags=fast'")
	}
	words, err := shellquote.Split(settings)
	if err != nil {
		return Variant{}, usage.Errorf("variant %q: %w", v.Name, err)
	}
	for i := 0; i < len(words); i++ {
		word := words[i]
		flag, _, hasValue := cutFlag(word)
		switch {
		case word == "--":
			v.Args = append(v.Args, words[i+1:]...)
			return v, nil
		case assignment.MatchString(word):
			v.Env = append(v.Env, word)
		case flag == "":
			return Variant{}, usage.Errorf("variant %q: %q is neither KEY=value nor a build flag; write a variant as NAME=SETTINGS, as in lazy=GOGC=400",
				v.Name, redact.Value(v.Name, word))
		case slices.Contains(switchFlags, flag), slices.Contains(valueFlags, flag) && hasValue:
			v.Flags = append(v.Flags, word)
		case !slices.Contains(valueFlags, flag):
			return Variant{}, usage.Errorf("variant %q: -%s is not a build flag that a variant can set; the program's own arguments go after --", v.Name, flag)
		case i+1 == len(words):
			return Variant{}, usage.Errorf("variant %q: -%s needs a value", v.Name, flag)
		default:
			i++
			v.Flags = append(v.Flags, word+"="+words[i])
		}
	}
	return v, nil
}

// cutFlag takes -name=value apart. The name is empty if word is no flag.
func cutFlag(word string) (name, value string, hasValue bool) {
	if !strings.HasPrefix(word, "-") {
		return "", "", false
	}
	return strings.Cut(strings.TrimPrefix(word[1:], "-"), "=")
}

// words is the settings as ParseVariant reads them.
func (v Variant) words() []string {
	words := slices.Concat(v.Env, v.Flags)
	if len(v.Args) > 0 {
		words = append(append(words, "--"), v.Args...)
	}
	return words
}

// SavedSettings is the settings as they may be saved.
func (v Variant) SavedSettings() string { return shellquote.Join(redact.Settings(v.words())...) }

// buildEnv is the part of Env that the go command heeds. The runtime's own
// settings are left out, as they would only slow the compiler or make it chatter.
func (v Variant) buildEnv() []string {
	// A -toolexec program may read any variable.
	wrapped := slices.ContainsFunc(v.words(), func(word string) bool { return strings.Contains(word, "-toolexec") })
	return slices.DeleteFunc(slices.Clone(v.Env), func(pair string) bool {
		key, _, _ := strings.Cut(pair, "=")
		switch key {
		case "GOGC", "GOMEMLIMIT", "GOMAXPROCS", "GODEBUG", "GOTRACEBACK", "GORACE":
			return true
		case "AR", "CC", "CXX", "FC", "PATH", "CPATH", "LIBRARY_PATH", "PKG_CONFIG", "PKG_CONFIG_PATH":
			return false
		}
		return !wrapped && !strings.HasPrefix(key, "GO") && !strings.HasPrefix(key, "CGO_")
	})
}

// lookupEnv returns the last value of key in env.
func lookupEnv(env []string, key string) string {
	for _, pair := range slices.Backward(env) {
		if value, found := strings.CutPrefix(pair, key+"="); found {
			return value
		}
	}
	return ""
}

// withoutEnv returns a copy of env that does not set the keys.
func withoutEnv(env []string, keys ...string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(pair string) bool {
		key, _, _ := strings.Cut(pair, "=")
		return slices.Contains(keys, key)
	})
}

// tempEnv sends a program's temporary files to dir, on any system.
func tempEnv(dir string) []string { return []string{"TMPDIR=" + dir, "TMP=" + dir} }
