package redact

import "strings"

// Args returns a twinlap command line without credentials. Bodies and shell
// commands are hidden whole, since no rule finds the secrets in them.
func (s *Secrets) Args(args []string) []string {
	out := make([]string, len(args))
	waiting := ""  // the flag whose value is the next word
	passedOn := "" // the last word that was meant for a server or a test binary
	pass := func(word string) string {
		before := passedOn
		if passedOn = word; strings.HasPrefix(before, "-") && !strings.Contains(before, "=") && Sensitive(before) && !strings.HasPrefix(word, "-") {
			return s.hide(word)
		}
		return s.Text(word)
	}
	ended := false
	// These commands take URLs without a scheme, and bare paths.
	takesURLs := len(args) > 0 && (args[0] == "load" || args[0] == "http")
	for i, arg := range args {
		flag, value := splitFlag(arg)
		name := arg[:len(arg)-len(value)]
		switch {
		case ended, waiting == "--arg":
			out[i], waiting = pass(arg), ""
		case waiting != "":
			out[i], waiting = s.value(waiting, arg), ""
		case flag != "" && value == "":
			if out[i], ended = arg, arg == "--"; ownsNextWord(flag) {
				waiting = flag
			}
		case flag == "--arg":
			out[i] = name + pass(value)
		case flag == "" && takesURLs && i > 0 && !namesFile(args[i-1]):
			out[i] = s.url(arg)
		default:
			out[i] = name + s.value(flag, value)
		}
	}
	return out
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

// namesFile reports whether a flag's value is a path on this machine, and so no URL.
func namesFile(flag string) bool {
	switch flag {
	case "--out", "--log", "--targets", "-f", "--body-file", "--server", "--unix-socket", "--cacert", "--cert", "--key":
		return true
	}
	return false
}

// ownsNextWord reports whether a flag's value needs more than the general rule.
func ownsNextWord(flag string) bool {
	switch flag {
	case "-H", "--header", "-b", "--body", "--setup", "--variant", "--bench", "--vs", "--arg":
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
	case "--bench", "--vs": // "key=5" here is part of a benchmark's name
		return value
	case "--variant":
		if name, settings, ok := strings.Cut(value, "="); ok {
			return name + "=" + s.Text(settings)
		}
		return value
	}
	if ownsNextWord(flag) {
		return s.hide(value)
	}
	return s.Text(value)
}
