package redact

import "strings"

// Args returns a twinlap command line without credentials. Bodies and shell
// commands are hidden whole, since no rule finds the secrets in them.
func (s *Secrets) Args(args []string) []string {
	out := make([]string, len(args))
	waiting := "" // the flag whose value is the next word
	for i, arg := range args {
		flag, value := splitFlag(arg)
		switch {
		case waiting != "":
			out[i], waiting = s.value(waiting, arg), ""
		case flag != "" && value == "":
			out[i] = arg
			if hasHiddenValue(flag) {
				waiting = flag
			}
		default:
			out[i] = arg[:len(arg)-len(value)] + s.value(flag, value)
		}
	}
	s.serverArgs(out)
	return out
}

// serverArgs hides the second word of "--arg -token --arg abc".
func (s *Secrets) serverArgs(args []string) {
	previous := ""
	for i, arg := range args {
		word, joined := strings.CutPrefix(arg, "--arg=")
		if !joined && (i == 0 || args[i-1] != "--arg") {
			continue
		}
		if flag, value := splitFlag(previous); flag != "" && value == "" && Sensitive(previous) {
			args[i] = arg[:len(arg)-len(word)] + s.hide(word)
		}
		previous = word
	}
}

// splitFlag takes apart "--name=value", "-name=value", "-Hvalue" and
// "-kHvalue". A word that is no flag is all value.
func splitFlag(arg string) (flag, value string) {
	if !strings.HasPrefix(arg, "-") {
		return "", arg
	}
	// -k and -l take no value, so another short flag may follow in the same word.
	if short := strings.TrimLeft(arg[1:], "kl"); short != "" && (short[0] == 'H' || short[0] == 'b') {
		return "-" + short[:1], strings.TrimPrefix(short[1:], "=")
	}
	flag, value, _ = strings.Cut(arg, "=")
	if strings.ContainsAny(flag, " \t") {
		return "", arg
	}
	return flag, value
}

func hasHiddenValue(flag string) bool {
	switch flag {
	case "-H", "--header", "-b", "--body", "--setup", "--variant":
		return true
	case "--key": // the name of a file
		return false
	}
	return Sensitive(flag)
}

func (s *Secrets) value(flag, value string) string {
	switch flag {
	case "-H", "--header":
		name, text, ok := strings.Cut(value, ":")
		if !ok {
			return s.hide(value)
		}
		return name + ": " + s.Header(name, strings.TrimSpace(text))
	case "-b", "--body", "--setup":
		s.Text(value)
		return Mask
	case "--variant":
		if name, settings, ok := strings.Cut(value, "="); ok {
			return name + "=" + s.Text(settings)
		}
		return value
	}
	if hasHiddenValue(flag) {
		return s.hide(value)
	}
	return s.Text(value)
}
