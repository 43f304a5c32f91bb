package journey

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twinlap/twinlap/internal/load/targets"
	"github.com/twinlap/twinlap/internal/load/template"
)

const (
	// defaultRedirects is Hurl's.
	defaultRedirects = 50
	// mostRedirects ends a redirect loop even where the file allows any number.
	mostRedirects = 1000
	maxDelay      = 24 * time.Hour
)

var (
	requestLine = pattern(`[A-Z]+[ \t]+[^\s#]`)
	number      = pattern(`-?\d+(?:\.\d+)?`)
)

// pair is a line of a section. A multipart one may name a file, and value is then its type.
type pair struct {
	key, value text
	file       string
	data       []byte
}

func (p *parser) request() {
	s := p.step
	if !p.sees(requestLine) || p.sees(statusLine) {
		p.fail("expected a request, such as 'GET http://localhost:8080/'; under one come its headers, sections, body and response, in that order")
	}
	s.Target.Method = p.match(word)
	url := p.restOfLine()
	p.endLine()
	var headers []pair
	p.pairs(func(key text) { headers = append(headers, pair{key: key, value: p.restOfLine()}) })

	// Nothing is built until [Options] has set its variables.
	given := map[string][]pair{}
	p.sections([]string{"[Query]", "[Form]", "[Multipart]", "[Cookies]", "[BasicAuth]", "[Options]"}, func(section string) {
		p.pairs(func(key text) {
			switch one := (pair{key: key}); {
			case section == "[Options]":
				p.option(p.constant(key, "an option's name"))
			case section == "[BasicAuth]" && len(given[section]) > 0:
				p.fail("[BasicAuth] takes one 'user: password'")
			default:
				if section == "[Multipart]" && p.take("file,") {
					one.file = p.fileName()
					one.data = p.file(one.file)
				}
				one.value = p.restOfLine()
				given[section] = append(given[section], one)
			}
		})
	})
	p.address(url, given["[Query]"])
	s.headers, s.cookies = p.fields(headers), p.fields(given["[Cookies]"])
	for _, login := range given["[BasicAuth]"] {
		s.login = new(p.sent(slices.Concat(login.key, text{{text: ":"}}, login.value)))
	}
	p.requestBody(given["[Form]"], given["[Multipart]"])
}

func (p *parser) fields(pairs []pair) (fields []field) {
	for _, one := range pairs {
		fields = append(fields, field{p.constant(one.key, "the name of a header or cookie"), p.sent(one.value)})
	}
	return fields
}

// address splits a URL into its server, which has to be known before the run, and the rest.
func (p *parser) address(url text, query []pair) {
	s := p.step
	s.WrittenURL = url.String()
	known, url := p.knownStart(url)
	scheme, rest, hasScheme := strings.Cut(known, "://")
	end := strings.IndexAny(rest+"/", "/?#")
	// In "{{host}}{{path}}" the server is whole, and in "http://localhost:{{port}}" it is not.
	open := end == len(rest) && len(url) > 0 && (strings.TrimRight(known, ":./-@") != known || len(url) > 1 && !url[1].isPlace && strings.IndexAny(url[1].text, "/?") != 0)
	switch {
	case known == "" && len(p.script.Steps) > 0:
		s.wholeURL, s.Target.URL = true, p.script.Steps[0].Target.URL
	case known == "" || open:
		p.failAt(s.line, "a request's server must be known before the run: write it out, or give it with --var")
	case !hasScheme:
		p.failAt(s.line, "a URL must start with http:// or https://")
	case strings.Contains(rest[end:]+"/", "/../") || strings.Contains(rest[end:]+"/", "/./"):
		p.failAt(s.line, "twinlap sends a path as it is written: leave out /./ and /../")
	default:
		s.Target.URL = scheme + "://" + rest[:end] + "/"
		if _, err := targets.ParseURL(s.Target.URL); err != nil {
			p.failAt(s.line, "%w", err)
		}
	}
	url = append(text{{text: rest[end:]}}, url...)
	var b template.Builder
	p.sendEscaped(&b, url, template.InURL)
	s.url = b.Template()
	if len(query) > 0 {
		s.query = new(p.form(query))
	}
}

// form joins pairs as in a query.
func (p *parser) form(pairs []pair) template.Template {
	var b template.Builder
	for i, one := range pairs {
		if i > 0 {
			b.AddText("&")
		}
		p.sendEscaped(&b, one.key, template.InURL) // Hurl keeps the brackets of "ids[]"
		b.AddText("=")
		p.sendEscaped(&b, one.value, template.InQuery)
	}
	return b.Template()
}

var options = []string{"delay", "location", "location-trusted", "max-redirs", "compressed", "variable"}

func (p *parser) option(name string) {
	if !slices.Contains(options, name) {
		p.unsupported("option", name, options)
	}
	if name == "variable" {
		p.variable()
		return
	}
	s, given := p.step, p.constant(p.restOfLine(), "an option's value")
	switch name {
	case "delay":
		if _, err := strconv.ParseUint(given, 10, 64); err == nil {
			given += "ms"
		}
		var err error
		if s.Delay, err = time.ParseDuration(given); err != nil || s.Delay < 0 || s.Delay > maxDelay {
			p.fail("write a delay of up to a day, such as 500ms or 2s")
		}
	case "max-redirs":
		n, err := strconv.Atoi(given)
		if s.maxRedirects = min(n, mostRedirects); err != nil || n < -1 {
			p.fail("write max-redirs as a whole number")
		} else if n == -1 {
			s.maxRedirects = mostRedirects
		}
	case "compressed":
		s.compressed = p.boolean(given)
	default:
		s.follows = p.boolean(given)
		s.trusts = s.follows && (s.trusts || name == "location-trusted")
	}
}

func (p *parser) boolean(given string) bool {
	if given != "true" && given != "false" {
		p.fail("write true or false")
	}
	return given == "true"
}

// variable reads "name=value", which holds from this step on.
func (p *parser) variable() {
	name := strings.TrimSpace(p.constant(p.chars("=\n"), "a variable's name"))
	if p.expect("="); !template.IsName(name) || name == "newUuid" || name == "newDate" {
		p.fail("a variable's name has only letters, digits, - and _, and is not that of a function")
	}
	p.spaces()
	var given text
	kind := untyped
	if p.at(`"`) {
		given, kind = p.quoted(`"`), isString
	} else {
		given = p.restOfLine()
	}
	if slices.ContainsFunc(given, func(one piece) bool { return one.isPlace }) {
		kind = isString
	}
	p.bound[name] = binding{constant: value{kind: kind, text: p.constant(given, "a variable's value")}}
}
