package targets

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"sort"
	"strconv"
	"strings"

	"github.com/twinlap/twinlap/internal/redact"
)

const (
	// maxNesting is how deep variables may be made of others. Only a circle goes deeper.
	maxNesting = 16
	// referenceCost counts against maxBytes for each variable that is filled in, so that
	// deeply nested empty variables reach the limit too.
	referenceCost = 128
)

var (
	reference = pattern(`\{\{([^{}"\n]+)\}\}`)
	// VS Code's form and JetBrains'. The upper bound is excluded in both.
	randomRange = pattern(`^\$(?:randomInt\s+|random\.integer\(\s*)(-?\d{1,18})[\s,]+(-?\d{1,18})\s*\)?$`)
	envVariable = pattern(`^\$(?:processEnv\s+|env\.)(\w+)$`)
)

// fill replaces each {{name}} in a line, and points any error at that line.
func (f httpFile) fill(line word) (string, error) {
	f.at = line.line
	return f.expand(line.text, 0)
}

func (f httpFile) expand(text string, depth int) (filled string, err error) {
	if depth > maxNesting {
		return "", errors.New("a variable is defined by itself: give it a value")
	}
	filled = reference().ReplaceAllStringFunc(text, func(place string) (value string) {
		if err != nil {
			return ""
		}
		name, encoded := strings.CutPrefix(strings.TrimSpace(place[2:len(place)-2]), "%")
		if value, err = f.value(name, depth); encoded {
			value = strings.ReplaceAll(url.QueryEscape(value), "+", "%20")
		}
		err = cmp.Or(err, f.hold(len(value)+referenceCost, "its variables"))
		return value
	})
	return filled, err
}

func (f httpFile) value(name string, depth int) (string, error) {
	if value, given := f.source.Variables[name]; given {
		return value, nil
	}
	switch defined := f.definitions[name]; {
	case len(defined) > 0:
		// The nearest above counts. A file may also define a variable below its use.
		above := sort.Search(len(defined), func(i int) bool { return defined[i].line > f.at })
		value, err := f.expand(defined[max(above-1, 0)].text, depth+1)
		redact.IfCredential(name, value)
		return value, err
	case strings.HasPrefix(name, "$"):
		return f.dynamic(name)
	case strings.Contains(name, ".response.") || strings.Contains(name, ".request."):
		return "", fmt.Errorf("{{%.60s}} comes from another request: give the value with --var, or write a --journey", name)
	case f.source.Templates: // such as {{counter}}, or a column of the rows
		return "{{" + name + "}}", nil
	}
	return "", fmt.Errorf("{{%.60s}} has no value: add a line '@%.60[1]s = …' or give it with --var; {{counter}} and its like need --template", name)
}

// dynamic translates the editors' built-in variables, such as $uuid, into templates.
func (f httpFile) dynamic(name string) (string, error) {
	if m := envVariable().FindStringSubmatch(name); m != nil {
		return f.environment(m[1])
	}
	place := ""
	switch name {
	case "$uuid", "$guid", "$random.uuid":
		place = "{{uuid}}"
	case "$randomInt":
		place = "{{random 0 999}}"
	}
	if m := randomRange().FindStringSubmatch(name); m != nil {
		least, _ := strconv.ParseInt(m[1], 10, 64) // 18 digits always fit
		if beyond, _ := strconv.ParseInt(m[2], 10, 64); least < beyond {
			place = fmt.Sprintf("{{random %d %d}}", least, beyond-1)
		}
	}
	if place == "" {
		return "", fmt.Errorf("{{%.40s}} is not supported: write a value, or use $uuid, $randomInt MIN MAX or $processEnv NAME", strings.Fields(name)[0])
	}
	f.Templates = true
	return place, nil
}
