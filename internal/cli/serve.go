package cli

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/twinlap/twinlap/internal/httpbench"
	"github.com/twinlap/twinlap/internal/settings"
	"github.com/twinlap/twinlap/internal/study"
	"github.com/twinlap/twinlap/internal/usage"
)

func newServe(library study.Library) *cobra.Command {
	var port uint16
	cmd := &cobra.Command{
		Use:   "serve NAME|DIR [OPTION ...]",
		Short: "Run a study's server, for curl or any load tool",
		Long: `Build a study's server and run it on loopback until interrupted.
'twinlap serve NAME --help' lists that study's options.`,
		Example: `  twinlap serve returns --count 20
  twinlap serve endpoints --port 9000 --store batch`,
		Args:      cobra.MinimumNArgs(1),
		ValidArgs: library.Names(),
		RunE: func(cmd *cobra.Command, args []string) error {
			file, err := library.Open(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			service, err := file.Service()
			if err != nil {
				return err
			}
			serverArgs, err := parseOptions(cmd, service, args)
			if errors.Is(err, pflag.ErrHelp) {
				return nil
			} else if err != nil {
				return err
			}
			if cmd.Flags().Changed("port") {
				service.Port = int(port)
			}
			return serve(cmd, file, service, serverArgs)
		},
	}
	cmd.Flags().Uint16Var(&port, "port", 0, "listen on this `PORT` and not the study's own; 0 takes a free one")
	// Which flags may follow the name depends on the study.
	cmd.Flags().SetInterspersed(false)
	return cmd
}

// parseOptions reads the words after the study's name, and returns those for its server.
func parseOptions(cmd *cobra.Command, service study.Service, args []string) (serverArgs []string, err error) {
	flags := settings.NewSet(args[0])
	flags.SetOutput(io.Discard)
	flags.AddFlag(cmd.Flags().Lookup("port"))
	for _, name := range slices.Sorted(maps.Keys(service.Options)) {
		flags.Func(name, service.Options[name], func(value string) error {
			serverArgs = append(serverArgs, "--"+name+"="+value)
			return nil
		})
	}
	if err = flags.Parse(args[1:]); err == nil {
		err = flags.Record(args[1:])
	}
	if errors.Is(err, pflag.ErrHelp) {
		_, _ = fmt.Fprintf(cmd.OutOrStdout(), "Usage:\n  twinlap serve %s [OPTION ...] [-- SERVER ARGUMENTS]\n\nOptions:\n%s", args[0], flags.FlagUsagesWrapped(80))
		return nil, err
	}
	if err == nil && flags.NArg() > 0 && flags.ArgsLenAtDash() != 0 {
		err = fmt.Errorf("unexpected word %q", flags.Arg(0))
	}
	if err != nil {
		return nil, usage.Errorf("%w; 'twinlap serve %s --help' lists the options", err, args[0])
	}
	return append(serverArgs, flags.Args()...), nil
}

func serve(cmd *cobra.Command, file *study.File, service study.Service, args []string) error {
	progress := newProgress()
	defer progress.close()
	if missing := file.MissingPostgres(); missing != nil {
		progress.line(fmt.Sprintf("warning: serving without a database: %v", missing))
	}
	progress.line("building " + file.Name)
	return file.Serve(cmd.Context(), args, httpbench.Serving{Port: service.Port, Log: cmd.ErrOrStderr(), Ready: func(url string) {
		text := fmt.Sprintf("Serving %s at %s until Ctrl-C\n", file.Name, url)
		for _, route := range service.Routes {
			text += fmt.Sprintf("  %s %s%s\n", route[0], url, route[1])
		}
		_, _ = io.WriteString(cmd.OutOrStdout(), text)
	}})
}
