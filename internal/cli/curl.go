package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"github.com/twinlap/twinlap/internal/load/targets"
	"github.com/twinlap/twinlap/internal/settings"
)

const curlInFile = "save the whole curl command in a file, and give that to --targets"

// curlAdvice says what to write for a flag of curl's. It is empty for any other.
func curlAdvice(flag string) string {
	switch flag {
	case "-X", "--request":
		return "the method is -m, as in -m POST"
	case "-d", "--data", "--data-raw", "--data-binary", "--data-ascii", "--data-urlencode", "--json":
		return "the body is -b TEXT or -f FILE, with -m POST and -H 'Content-Type: …'"
	case "-u", "--user":
		return "put the name and password in the URL, as in http://name:password@localhost:8080/, or give -H 'Authorization: …'"
	case "--cookie":
		return "write -H 'Cookie: name=value'"
	case "-A", "--user-agent":
		return "write -H 'User-Agent: …'"
	case "-e", "--referer":
		return "write -H 'Referer: …'"
	case "--oauth2-bearer":
		return "write -H 'Authorization: Bearer …'"
	case "--compressed":
		return "write -H 'Accept-Encoding: gzip'"
	case "-I":
		return "write -m HEAD"
	case "-G", "--get":
		return "put the query in the URL"
	case "--url":
		return "the URL needs no flag"
	case "--http2-prior-knowledge":
		return "write --http2"
	case "-E":
		return "write --cert"
	case "-s", "--silent", "-S", "--show-error", "-v", "--verbose", "-i", "--include", "-g", "--globoff", "--http1.1":
		return "leave it out"
	}
	return targets.CurlAdvice(flag)
}

// refuseCurl returns an error with advice if the command line has curl's flags. It runs
// before parsing, since twinlap has some of the same flags with another meaning.
func refuseCurl(flags *pflag.FlagSet, words []string) error {
	for i := 0; i < len(words) && words[i] != "--"; i++ {
		word := words[i]
		if word == "curl" || word == "curl.exe" || strings.HasPrefix(word, "curl ") {
			return errors.New("a curl command cannot stand on the command line: " + curlInFile)
		}
		spelt, value, flag := splitFlag(flags, word)
		if spelt == word && i+1 < len(words) {
			if value = words[i+1]; flag != nil && flag.NoOptDefVal == "" {
				i++
			}
		}
		_, timeErr := settings.ParseSeconds(value)
		switch advice := curlAdvice(spelt); {
		case timeErr == nil && spelt == "-m":
			return errors.New("-m is the method here, not curl's time limit: that is --timeout")
		case timeErr == nil && (spelt == "-d" || spelt == "--request"): // a duration, or --requests misspelt
		case advice != "" && (flag == nil || looksLikeBody(value) && !exists(value)):
			return fmt.Errorf("this %s is curl's: %s; or %s", spelt, advice, curlInFile)
		}
	}
	return nil
}

// splitFlag returns a word's flag as it is spelt, any value that is joined to it, and twinlap's
// flag of that name if there is one. Of several short flags, it is the first that is not a switch of twinlap's.
func splitFlag(flags *pflag.FlagSet, word string) (spelt, value string, flag *pflag.Flag) {
	name, value, _ := strings.Cut(word, "=")
	switch {
	case strings.HasPrefix(word, "--"):
		return name, value, flags.Lookup(name[2:])
	case len(word) < 2 || word[0] != '-' || flags.Lookup(name[1:]) != nil:
		return "", "", nil
	}
	flag = flags.ShorthandLookup(word[1:2])
	if flag != nil && flag.NoOptDefVal != "" && len(word) > 2 {
		return splitFlag(flags, "-"+word[2:])
	}
	if flag == nil && len(name) > len("-sSL") && name == strings.ToLower(name) && !strings.Contains(name, ":") {
		return "", "", nil // a long flag, misspelt with one dash
	}
	return word[:2], word[2:], flag
}

// looksLikeBody is never true of a duration or a switch, and seldom of a folder or URL.
func looksLikeBody(value string) bool {
	name, _, assigns := strings.Cut(value, "=")
	isIPv6 := strings.Contains(value, "::")
	return strings.IndexAny(value, `{@<"`) == 0 || strings.HasPrefix(value, "[") && !isIPv6 || assigns && !strings.ContainsAny(name, "/?-")
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
