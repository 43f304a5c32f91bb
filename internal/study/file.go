package study

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/twinlap/twinlap/internal/build"
	"github.com/twinlap/twinlap/internal/usage"
)

const (
	// FileName is what the study file in a study's folder is called.
	FileName = "study.yaml"
	// fileFormat is the version of the study file that this release reads.
	fileFormat = 1
	// maxFileBytes is some thirty times the largest built-in study file.
	maxFileBytes = 64 << 10
)

// File is a study file that has been read and found free of mistakes.
type File struct {
	// Name is that of the study's folder, and Dir its path.
	Name, Dir string
	document
	source source
	code   build.Selection
	budget time.Duration
	parts  []part
	zeros  []byte
}

// document is the study file as it is written. Its tags are all the keys there are.
type document struct {
	Format   int            `yaml:"format"`
	Question word           `yaml:"question"`
	Margin   word           `yaml:"margin"`
	Budget   word           `yaml:"budget"`
	Variants []variantEntry `yaml:"variants"`
	Server   serverEntry    `yaml:"server"`
	Bench    []benchEntry   `yaml:"bench"`
	HTTP     []httpEntry    `yaml:"http"`
}

type variantEntry struct {
	Name word `yaml:"name"`
	// Settings is environment variables and build flags, as --variant takes them.
	Settings word `yaml:"settings"`
	// Path and Args matter only at the HTTP level.
	Path word   `yaml:"path"`
	Args []word `yaml:"args"`
}

type serverEntry struct {
	Package word   `yaml:"package"`
	Args    []word `yaml:"args"`
	Data    word   `yaml:"data"`
	Ready   word   `yaml:"ready"`
	Setup   word   `yaml:"setup"`
	// Port and Options, which maps flags to their help, are for `twinlap serve`.
	Port    int             `yaml:"port"`
	Options map[string]word `yaml:"options"`
}

// Entry is what the entries of the two levels have in common.
type Entry struct {
	Name     word              `yaml:"name"`
	Variants []word            `yaml:"variants"`
	Sweep    map[string][]word `yaml:"sweep"`
	Args     []word            `yaml:"args"`
	Margin   word              `yaml:"margin"`
	Metric   word              `yaml:"metric"`
	Needs    word              `yaml:"needs"`
	// Explain lists the points of the sweep that are profiled; nil means all.
	Explain *[]word `yaml:"explain"`
}

type benchEntry struct {
	Entry     `yaml:",inline"`
	Package   word  `yaml:"package"`
	By        word  `yaml:"by"`
	CPU       []int `yaml:"cpu"`
	Benchtime word  `yaml:"benchtime"`
	Steady    bool  `yaml:"steady"`
}

type httpEntry struct {
	Entry          `yaml:",inline"`
	Path           word            `yaml:"path"`
	Method         word            `yaml:"method"`
	Headers        map[string]word `yaml:"headers"`
	Body           word            `yaml:"body"`
	BodyFile       word            `yaml:"body-file"`
	BodyBytes      []word          `yaml:"body-bytes"`
	Connections    word            `yaml:"connections"`
	Rate           word            `yaml:"rate"`
	Bystander      word            `yaml:"bystander"`
	BackgroundRate word            `yaml:"background-rate"`
	AnySize        bool            `yaml:"any-size"`
	ExpectStatus   word            `yaml:"expect-status"`
}

// Read reads a study file, or the one in a folder.
func Read(path string) (*File, error) { return read(path, nil) }

// read takes the settings under which to build, unless the file gives its own.
func read(path string, settings []build.Variant) (*File, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, FileName)
	}
	text, err := readText(path)
	if errors.Is(err, os.ErrNotExist) {
		return nil, usage.Errorf("there is no %s; 'twinlap new DIR' makes a study to start from", path)
	}
	if err != nil {
		return nil, usage.Mark(err)
	}
	return parse(path, text, settings)
}

func readText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxFileBytes+1))
	if len(text) > maxFileBytes {
		return nil, fmt.Errorf("%s is over the limit of %d kB for a study file; move large bodies to a body-file", path, maxFileBytes>>10)
	}
	return text, err
}

func parse(path string, text []byte, settings []build.Variant) (*File, error) {
	dir, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	f := &File{Name: filepath.Base(dir), Dir: dir, source: source{path: path}, code: build.Selection{Dir: dir, Variants: settings}}
	if err := f.source.decode(text, &f.document); err != nil {
		return nil, err
	}
	if err := f.translate(); err != nil {
		return nil, err
	}
	return f, nil
}
