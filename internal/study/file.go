package study

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twinlap/twinlap/internal/build"
	"github.com/twinlap/twinlap/internal/postgres"
	"github.com/twinlap/twinlap/internal/result"
	"github.com/twinlap/twinlap/internal/settings"
	"github.com/twinlap/twinlap/internal/usage"
)

// FileName is what the study file in a study's folder is called.
const FileName = "study.yaml"

// File is a study file that has been read and found free of mistakes.
type File struct {
	// Name is that of the study's folder, and Dir its path.
	Name, Dir string

	question      string
	budget, total time.Duration
	claims        []result.Claim
	margin        settings.Node
	variants      []variant
	server        *settings.Mapping
	service       Service
	// builds are the settings under which to build, unless an entry has its own.
	builds  []build.Variant
	entries []*entry
	zeros   []byte
}

type variant struct {
	name, about string
	apart       bool
	// settings are as --variant takes them. path and args matter only under http.
	settings, path, args settings.Node
}

// Read reads a study file, or the one in a folder.
func Read(path string) (*File, error) { return read(path, nil) }

func read(path string, builds []build.Variant) (*File, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, FileName)
	}
	top, err := settings.ReadFile(path)
	if errors.Is(err, os.ErrNotExist) {
		return nil, usage.Errorf("there is no %s; 'twinlap new DIR' makes a study to start from", path)
	} else if err != nil {
		return nil, err
	}
	return parse(top, builds)
}

func parse(top *settings.Mapping, builds []build.Variant) (*File, error) {
	dir, err := filepath.Abs(top.Path("."))
	if err != nil {
		return nil, err
	}
	f := &File{Name: filepath.Base(dir), Dir: dir, builds: builds, margin: top.Take("margin"), server: top.Take("server").Mapping()}
	question, variants, bench, http := top.Take("question"), top.Take("variants"), top.Take("bench"), top.Take("http")
	budget, total, claims := top.Take("budget"), top.Take("total"), top.Take("claims")
	top.Done()
	f.question = strings.TrimSpace(question.Text())
	f.readServer()
	f.readVariants(variants)
	f.budget, f.total = readSeconds(budget, "budget"), readSeconds(total, "total")
	if f.question == "" {
		question.Errorf("a study needs a question, as in 'question: Is a pool faster?'")
	} else if len(bench.List())+len(http.List()) == 0 {
		question.Errorf("a study needs an entry under bench or http")
	}
	for _, item := range bench.List() {
		err = cmp.Or(err, top.Err(), f.newEntry(result.Bench, item).readBench())
	}
	for _, item := range http.List() {
		err = cmp.Or(err, top.Err(), f.newEntry(result.HTTP, item).readHTTP())
	}
	if err == nil {
		f.readClaims(claims)
	}
	return f, cmp.Or(top.Err(), err)
}

func readSeconds(n settings.Node, key string) time.Duration {
	if !n.Given() {
		return 0
	}
	d, err := settings.ParseSeconds(n.Text())
	if err != nil {
		n.Errorf("%s: %w", key, err)
	}
	return d
}

// prose is a text that YAML may have spread over lines.
func prose(n settings.Node) string { return strings.Join(strings.Fields(n.Text()), " ") }

func (f *File) readVariants(list settings.Node) {
	for _, item := range list.List() {
		keys := item.Mapping()
		name := keys.Take("name")
		v := variant{name: name.Text(), about: prose(keys.Take("about")), settings: keys.Take("settings"), path: keys.Take("path"), args: keys.Take("args")}
		if apart := keys.Take("apart"); apart.Given() {
			var err error
			if v.apart, err = strconv.ParseBool(apart.Text()); err != nil {
				apart.Errorf("apart: write true or false")
			}
		}
		if keys.Done(); v.name == "" || strings.Contains(v.name, "=") {
			name.Errorf("a variant needs a name, without =")
		} else if slices.ContainsFunc(f.variants, func(other variant) bool { return other.name == v.name }) {
			name.Errorf("two variants are named %q; give each its own name", v.name)
		}
		f.variants = append(f.variants, v)
	}
}

// readServer reads the server key: port and options for "twinlap serve", the rest as flags of http.
func (f *File) readServer() {
	if port := f.server.Take("port"); port.Given() {
		number, err := strconv.ParseUint(port.Text(), 10, 16)
		if f.service.Port = int(number); err != nil {
			port.Errorf("port must be a whole number from 0 to 65535")
		}
	}
	f.service.Options = map[string]string{}
	for name, help := range f.server.Take("options").Pairs() {
		if f.service.Options[name] = help.Text(); name == "port" || name == "help" || name == "" || name[0] == '-' {
			help.Errorf("an option cannot be called port or help, and is named without its dashes")
		}
	}
	set := settings.NewSet("http")
	subject := settings.NewHTTP(set)
	f.fillServer(set, settings.Node.Text)
	f.server.Done()
	part, err := subject.Part()
	f.server.Check(err)
	f.service.server = part.HTTP.Server
}

// fillServer gives set the keys under server, unless it has values of its own.
func (f *File) fillServer(set *settings.Set, expand func(settings.Node) string) {
	keys := map[string]string{"server": "package", "arg": "args"}
	for _, flag := range append([]string{"server"}, settings.ServerFlags...) {
		if value := f.server.Take(cmp.Or(keys[flag], flag)); value.Given() {
			set.Fill(flag, value, expand)
		}
	}
}

func (f *File) needsPostgres() bool {
	return slices.ContainsFunc(f.entries, func(e *entry) bool { return e.needsPostgres })
}

// MissingPostgres says why the file cannot have the PostgreSQL that it needs, or else is nil.
func (f *File) MissingPostgres() error {
	if !f.needsPostgres() {
		return nil
	}
	return postgres.Missing()
}

func (f *File) parts() (all []settings.Part) {
	for _, e := range f.entries {
		all = append(all, e.parts...)
	}
	return all
}

// Study is what the file asks for. Unless noPostgres is nil, it is the reason for
// which the entries that need PostgreSQL are not run.
func (f *File) Study(noPostgres error) Study {
	s := Study{Name: f.Name, Question: f.question, Budget: f.budget, Total: f.total, Explain: f.explains, Runs: f.runs, Claims: f.claims}
	for _, v := range f.variants {
		s.Variants = append(s.Variants, result.Variant{Name: v.name, About: v.about, Apart: v.apart})
	}
	for _, e := range f.entries {
		if e.needsPostgres && noPostgres != nil {
			s.Skipped = append(s.Skipped, result.Skipped{Case: string(e.level) + " " + e.name, Reason: noPostgres.Error()})
		} else {
			s.Parts = append(s.Parts, e.parts...)
		}
	}
	// The entries share their code, so one that needs no database may still open
	// $DB_URL. It must not find the user's own there.
	if f.needsPostgres() && noPostgres == nil {
		for _, part := range s.Parts {
			if part.HTTP != nil {
				part.HTTP.Server.Provision.Postgres = true
			} else {
				part.Bench.Provision.Postgres = true
			}
		}
	}
	return s
}

// entriesOf returns the entries that a case may come from.
func (f *File) entriesOf(level result.Level, caseName string) []*entry {
	return filter(f.entries, func(e *entry) bool { return e.level == level && e.has(caseName) })
}

// explains reports whether the entry that a case comes from wants it profiled.
func (f *File) explains(level result.Level, caseName string) bool {
	return slices.ContainsFunc(f.entriesOf(level, caseName), func(e *entry) bool { return among(e.explain, caseName) })
}

// runs reports whether a case is measured without --case. One whose name matches no
// entry, as happens with vs, always is.
func (f *File) runs(level result.Level, caseName string) bool {
	entries := f.entriesOf(level, caseName)
	return len(entries) == 0 || slices.ContainsFunc(entries, func(e *entry) bool { return among(e.run, caseName) })
}

// among reports whether a case is at one of the points. Without a list, all are.
func among(points settings.Node, caseName string) bool {
	return !points.Given() || slices.ContainsFunc(points.List(), func(point settings.Node) bool {
		return slices.Contains(strings.Split(caseName, "/"), point.Text())
	})
}
