package targets

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// curl's flags that are read, each with its short form. Those of curlQuiet change
// only what curl prints, or ask for what twinlap does anyway.
const (
	curlValued = "url request,X header,H cookie,b user,u user-agent,A referer,e oauth2-bearer range,r " +
		"data,d data-ascii data-raw data-binary data-urlencode json output,o write-out,w dump-header,D"
	curlSwitches = "get,G head,I globoff,g compressed insecure,k http2 http2-prior-knowledge"
	curlQuiet    = "silent,s show-error,S verbose,v include,i fail,f fail-with-body no-buffer,N progress-bar,# no-progress-meter " +
		"remote-name,O path-as-is http1.1 basic"
)

func curlFlags() *pflag.FlagSet {
	flags := pflag.NewFlagSet("curl", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	for _, flag := range strings.Fields(curlValued) {
		name, short, _ := strings.Cut(flag, ",")
		flags.StringP(name, short, "", "")
	}
	for _, flag := range strings.Fields(curlSwitches + " " + curlQuiet) {
		name, short, _ := strings.Cut(flag, ",")
		flags.BoolP(name, short, false, "")
	}
	return flags
}

// CurlAdvice says what to do in place of a flag of curl's that twinlap has in no
// form of the same name. It is empty for one that it does not know.
func CurlAdvice(flag string) string {
	switch flag {
	case "-L", "--location":
		return "redirects are not followed, so leave it out and give the final URL"
	case "-F", "--form", "--form-string":
		return "write a multipart body in a .http file, and give that to --targets"
	case "-T", "--upload-file":
		return "give twinlap -m PUT -f FILE"
	case "-x", "--proxy":
		return "twinlap uses no proxy, so leave it out"
	case "--max-time", "--connect-timeout":
		return "give twinlap --timeout"
	case "--resolve", "--connect-to":
		return "put the address in the URL, and the name in -H 'Host: NAME' and --sni"
	case "--cookie-jar":
		return "to keep cookies from one request to the next, write a --journey"
	}
	return ""
}

func (r *reader) readCurl(text string) error {
	flags := curlFlags()
	err := r.commands(text, func(words []word) error { return r.curlCommand(flags, words) })
	// "Copy all as cURL" holds other people's hosts, as a HAR does.
	if slices.ContainsFunc(r.Targets, func(t Target) bool { return t.header("Sec-Fetch-Site") == "cross-site" }) &&
		slices.ContainsFunc(r.Targets, func(t Target) bool { return hostOf(t.URL) != hostOf(r.Targets[0].URL) }) {
		r.page = pageHost(r.Targets)
	}
	return err
}

// curlRequest gathers the flags of one command.
type curlRequest struct {
	Target
	urls, cookies []string
	// last holds the latest value of each flag, by its long name.
	last map[string]string
	// without names the headers that curl is told not to add.
	without []string
}

func (c *curlRequest) has(flag string) bool {
	_, given := c.last[flag]
	return given
}

func (r *reader) curlCommand(flags *pflag.FlagSet, words []word) error {
	if len(words) > 1 && words[0].text == "$" { // a prompt
		words = words[1:]
	}
	if r.at = words[0].line; strings.TrimSuffix(strings.ToLower(words[0].text), ".exe") != "curl" {
		return errors.New(`expected curl, since the file began with it; to go on with a command, end the line before with \`)
	}
	var args []string
	for _, w := range words[1:] {
		args = append(args, w.text)
	}
	c := curlRequest{last: map[string]string{}}
	err := flags.ParseAll(args, func(flag *pflag.Flag, value string) error {
		err := r.curlFlag(&c, flag.Name, value)
		if err != nil {
			r.pointAt(words, func(text string) bool { return strings.HasSuffix(text, value) })
		}
		return err
	})
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		flag, spelt := "--"+unknown.GetSpecifiedName(), unknown.GetSpecifiedName()
		if shorts := unknown.GetSpecifiedShortnames(); shorts != "" {
			flag, spelt = "-"+shorts[:1], shorts
		}
		r.pointAt(words, func(text string) bool { return strings.HasPrefix(text, "-") && strings.Contains(text, spelt) })
		return fmt.Errorf("curl's %.40s is not supported: %s", flag, cmp.Or(CurlAdvice(flag),
			"remove it; what holds for the whole run, such as a certificate, socket or timeout, is a flag of twinlap itself"))
	}
	if _, ok := errors.AsType[*pflag.InvalidSyntaxError](err); ok || errors.Is(err, pflag.ErrHelp) {
		return errors.New("a word that begins with a dash is no flag of a request: remove it")
	}
	if err != nil {
		return err
	}
	if c.urls = append(c.urls, flags.Args()...); len(c.urls) != 1 {
		return fmt.Errorf("a command needs one URL, and this has %d words that are no flags: check its quotes", len(c.urls))
	}
	return r.addCurl(&c)
}

// pointAt has an error name the line of the first word that matches.
func (r *reader) pointAt(words []word, matches func(string) bool) {
	if i := slices.IndexFunc(words, func(w word) bool { return matches(w.text) }); i >= 0 {
		r.at = words[i].line
	}
}

func (r *reader) curlFlag(c *curlRequest, name, value string) error {
	switch c.last[name] = value; name {
	case "url":
		c.urls = append(c.urls, value)
	case "header":
		return c.addHeader(value)
	case "cookie":
		if value != "" && !strings.Contains(value, "=") {
			return errors.New("a file of cookies is not supported: write them as -b 'name=value'")
		}
		c.cookies = append(c.cookies, value)
	case "range":
		if !strings.Contains(value, "-") {
			c.last[name] += "-"
		}
	case "user":
		if !strings.Contains(value, ":") {
			return errors.New("curl would ask for the password: write -u 'name:password'")
		}
	case "data", "data-ascii", "data-raw", "data-binary", "data-urlencode", "json":
		data, err := r.curlData(name, value)
		if c.Body == nil {
			c.Body = append([]byte{}, data...) // an empty body is still one
			return err
		}
		if name != "json" {
			c.Body = append(c.Body, '&')
		}
		c.Body = append(c.Body, data...)
		return err
	}
	return nil
}

func (c *curlRequest) addHeader(line string) error {
	name, isEmpty := strings.CutSuffix(line, ";")
	if isEmpty = isEmpty && !strings.Contains(line, ":"); isEmpty {
		line = name + ":"
	}
	h, err := ParseHeader(line)
	switch {
	case strings.HasPrefix(line, "@"):
		return errors.New("a file of headers is not supported: give each with -H")
	case h.Value == "" && !isEmpty:
		c.without = append(c.without, strings.ToLower(h.Name))
	default:
		c.Headers = append(c.Headers, h)
	}
	return err
}

// curlData is the piece of the body that one of the data flags gives.
func (r *reader) curlData(flag, value string) (string, error) {
	name, path, fromFile := "", "", false
	switch at := strings.IndexByte(value, '@'); {
	case flag == "data-urlencode" && strings.Contains(value, "="):
		name, value, _ = strings.Cut(value, "=")
	case flag == "data-urlencode" && at >= 0, flag != "data-raw" && at == 0:
		name, path, fromFile = value[:at], value[at+1:], true
	}
	if path == "-" {
		return "", errors.New("a body cannot come from standard input: name a file")
	}
	if fromFile {
		data, err := r.file(path, "", r.source.Dir)
		if err = cmp.Or(err, r.hold(len(data), path)); err != nil {
			return "", err
		}
		if value = string(data); flag == "data" || flag == "data-ascii" {
			value = strings.NewReplacer("\r", "", "\n", "", "\x00", "").Replace(value)
		}
	}
	if flag == "data-urlencode" {
		value = strings.TrimPrefix(name+"="+url.QueryEscape(value), "=")
	}
	return value, nil
}

var (
	// curlGlob finds a range or set that makes curl send many requests. {{ is a template instead.
	curlGlob        = pattern(`(^|[^\\])\[(\d+-\d+|[a-zA-Z]-[a-zA-Z])(:\d+)?\]|(^|[^\\{])\{[^{]`)
	curlGlobEscaped = pattern(`\\([][{}])`)
)

func (r *reader) addCurl(c *curlRequest) error {
	if c.URL = c.urls[0]; !c.has("globoff") {
		if curlGlob().MatchString(c.URL) {
			return errors.New("curl's ranges and sets in a URL are not supported: use --template, or add -g to send the brackets")
		}
		c.URL = curlGlobEscaped().ReplaceAllString(c.URL, "$1")
	}
	switch c.Method = "GET"; {
	case c.has("get") && c.Body != nil:
		address, _, _ := strings.Cut(c.URL, "#")
		joint := "?"
		if strings.Contains(address, "?") {
			joint = "&"
		}
		c.URL, c.Body = address+joint+string(c.Body), nil
	case c.Body != nil:
		c.Method = "POST"
	}
	if c.has("head") {
		c.Method = "HEAD"
	}
	c.Method = cmp.Or(c.last["request"], c.Method)
	c.addImplied()

	u, _ := ParseURL(c.URL) // addCopied refuses a bad one
	if u.TLS {              // Chrome adds --insecure to every plain URL
		if err := r.ask("--insecure", c.has("insecure"), r.source.Insecure, &r.Insecure); err != nil {
			return err
		}
	} else if c.has("http2") && !r.source.HTTP2 {
		return errUpgrade
	}
	return cmp.Or(r.askHTTP2(c.has("http2") || c.has("http2-prior-knowledge")), r.addCopied(c.Target))
}

var errUpgrade = errors.New("without TLS this asks for an upgrade to HTTP/2, which is not supported: remove it, or give twinlap --http2 if the server speaks h2c")

// addImplied adds the headers that flags other than -H stand for.
func (c *curlRequest) addImplied() {
	for _, implied := range []struct {
		when        bool
		name, value string
	}{
		{c.has("user"), "Authorization", BasicAuth(c.last["user"])},
		{c.has("oauth2-bearer"), "Authorization", "Bearer " + c.last["oauth2-bearer"]},
		{c.has("user-agent"), "User-Agent", c.last["user-agent"]},
		{c.has("referer"), "Referer", strings.TrimSuffix(c.last["referer"], ";auto")},
		{c.has("range"), "Range", "bytes=" + c.last["range"]},
		{c.has("cookie"), "Cookie", strings.Join(c.cookies, "; ")},
		{c.has("compressed"), "Accept-Encoding", "deflate, gzip, br, zstd"},
		{c.has("json"), "Content-Type", "application/json"},
		{c.has("json"), "Accept", "application/json"},
		{c.Body != nil, "Content-Type", formType},
	} {
		if implied.when && !slices.Contains(c.without, strings.ToLower(implied.name)) {
			c.addDefault(implied.name, implied.value)
		}
	}
}
