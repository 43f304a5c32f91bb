package cli

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/twinlap/twinlap/internal/report"
	"github.com/twinlap/twinlap/internal/result"
	"github.com/twinlap/twinlap/internal/settings"
	"github.com/twinlap/twinlap/internal/usage"
)

// formatFlags choose what goes to standard output.
type formatFlags struct {
	set    *settings.Set
	format string
	json   bool
}

func (f *formatFlags) declare(set *settings.Set) {
	f.set = set
	set.StringVar(&f.format, "format", string(report.Text), "print the result as `NAME`: "+strings.Join(report.Formats(), ", "))
	set.BoolVar(&f.json, "json", false, "short for --format json")
}

// completeFormat sets up shell completion for --format and --out, if cmd has them.
func completeFormat(cmd *cobra.Command) {
	_ = cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(report.Formats(), cobra.ShellCompDirectiveNoFileComp))
	_ = cmd.MarkFlagDirname("out")
}

func (f *formatFlags) printer() (printer, error) {
	format, err := report.ParseFormat(f.format)
	if err != nil {
		return printer{}, f.set.Locate(usage.Errorf("--format: %w", err))
	}
	if f.json {
		if f.set.Changed("format") && format != report.JSON {
			return printer{}, usage.Errorf("--json and --format %s disagree; drop one of them", format)
		}
		format = report.JSON
	}
	// Unless it is caught, a write to a closed pipe ends the process on the spot.
	// Ignoring it instead would be inherited by every child.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	return printer{format: format}, nil
}

type printer struct {
	format report.Format
	// shown names the studies that were printed as they ended.
	shown []string
}

// printStudy writes a study ahead of the rest of the run. Only text can come in parts.
func (p *printer) printStudy(run *result.Run, name string) {
	if p.format != report.Text {
		return
	}
	// After a failure, print tries again and reports it.
	if _, err := os.Stdout.Write(report.Study(run, name, textOptions(os.Stdout))); err == nil {
		p.shown = append(p.shown, name)
	}
}

// print writes a run to standard output. dir is the folder it is saved in.
func (p *printer) print(run *result.Run, dir string) error {
	opts := textOptions(os.Stdout)
	opts.Dir, opts.Shown = dir, p.shown
	data, err := report.Render(run, p.format, opts)
	if err != nil {
		return fmt.Errorf("rendering the result: %w", err)
	}
	if p.format != report.Text {
		_, _ = os.Stderr.Write(report.Caveats(run, textOptions(os.Stderr)))
	}
	defer func() { _, _ = os.Stderr.Write(report.Samples(run)) }()
	// A reader such as head may have all that it wants.
	if _, err := os.Stdout.Write(data); err != nil && !errors.Is(err, syscall.EPIPE) {
		return fmt.Errorf("printing the result: %w", err)
	}
	return nil
}

// outputFlags say how a command that measures prints and saves its run.
type outputFlags struct {
	formatFlags
	out string
}

func (f *outputFlags) declare(set *settings.Set) {
	f.formatFlags.declare(set)
	set.PathVar(&f.out, "out", "", "save the run and its HTML report in `DIR` (default: a new folder in your cache)")
}

// output prints and saves one run.
type output struct {
	printer
	command string
	args    []string
	started time.Time
	// chosen is whether the user named the folder, and so counts on it.
	chosen bool
	// folder is nil when the cache cannot be written; the run is then only printed.
	folder *result.Folder
}

// open checks the flags and claims the run's folder, before any time is spent.
func (f *outputFlags) open() (*output, error) {
	p, err := f.printer()
	if err != nil {
		return nil, err
	}
	o := &output{printer: p, command: f.set.Name(), args: f.set.Saved(), started: time.Now(), chosen: f.out != ""}
	if o.folder, err = result.NewFolder(f.out, o.newRun()); err != nil {
		if o.chosen {
			return nil, usage.Errorf("--out: %w; name a folder that you can write to", err)
		}
		warnUnsaved(err)
	}
	return o, nil
}

func warnUnsaved(err error) {
	fmt.Fprintf(os.Stderr, "twinlap: the run cannot be saved (%s); name another folder with --out\n", report.OneLine(err.Error()))
}

// newRun starts a run, which counts as interrupted until the caller says otherwise.
func (o *output) newRun() *result.Run {
	run := &result.Run{
		Format:      result.Format,
		Command:     o.command,
		Interrupted: true,
		Running:     true,
		Warnings:    []string{},
		Method: result.Method{
			Args:    o.args,
			Version: version(),
			Started: o.started,
			Machine: result.Machine{OS: runtime.GOOS, Arch: runtime.GOARCH, CPU: cpuName(), Cores: runtime.NumCPU()},
		},
	}
	if o.command != "load" {
		run.Comparisons = []result.Comparison{}
	}
	return run
}

// save records the run so far. A failure is no reason to stop measuring:
// finish tries again, and reports it.
func (o *output) save(run *result.Run) error {
	run.Method.Elapsed = time.Since(o.started).Seconds()
	if o.folder == nil {
		return nil
	}
	return o.folder.Save(run)
}

// addFile saves a file beside the run, and returns its name there.
func (o *output) addFile(name string, data []byte) (string, error) {
	if o.folder == nil {
		return "", errors.New("the run has no folder; name one with --out")
	}
	return o.folder.AddFile(name, data)
}

// finish saves the run and prints it. Each is done even if the other fails.
func (o *output) finish(run *result.Run) error {
	run.Running = false
	saveErr := o.save(run)
	if o.folder == nil {
		return o.print(run, "")
	}
	defer o.folder.Close()
	var page string
	if saveErr == nil {
		page, saveErr = o.savePage(run)
	}
	printErr := o.print(run, filepath.Dir(o.folder.Path()))
	switch {
	case saveErr == nil:
		fmt.Fprintf(os.Stderr, "\nSaved:  %s\nReport: %s\n", report.OneLine(o.folder.Path()), report.OneLine(page))
	case o.chosen:
		return errors.Join(printErr, fmt.Errorf("saving the run: %w", saveErr))
	default:
		warnUnsaved(saveErr)
	}
	return printErr
}

func (o *output) savePage(run *result.Run) (string, error) {
	page, err := report.Render(run, report.HTML, report.Options{})
	if err != nil {
		return "", err
	}
	return o.folder.AddReport(page)
}

// abandon leaves no trace of a run that measured nothing.
func (o *output) abandon() {
	if o.folder != nil {
		o.folder.Remove()
	}
}
