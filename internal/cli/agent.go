package cli

import (
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/twinlap/twinlap/internal/fleet"
	"github.com/twinlap/twinlap/internal/report"
	"github.com/twinlap/twinlap/internal/usage"
)

func newAgent() *cobra.Command {
	var agent fleet.Agent
	var log string
	cmd := &cobra.Command{
		Use:   "agent --nats URL --allow HOST:PORT",
		Short: "Generate load for another machine",
		Long: `Join a pool of load generators, and stay in it until interrupted.

'twinlap load --nats URL --agents N' takes N free agents and merges what they
measure. An agent sends load only to the addresses that --allow names.`,
		Example: `  twinlap agent --nats nats://10.0.0.5:4222 --allow 10.0.0.9:8080
  twinlap agent --nats tls://nats.example.com --nats-creds agent.creds --allow api.example.com:443`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if agent.Options.Workers < 0 {
				return usage.Errorf("--workers must be at least 1")
			}
			if err := completeLink(&agent.Link); err != nil {
				return err
			}
			if agent.Name == "" {
				host, _ := os.Hostname() // the process ID alone will do
				agent.Name = fmt.Sprintf("%s/%d", host, os.Getpid())
			}
			if log != "" {
				// Appended to, since an agent is restarted without a thought for its last runs.
				file, err := openLog(log, os.O_APPEND)
				if err != nil {
					return err
				}
				defer file.Close()
				agent.Options.Log = file
			}
			agent.Notify = func(text string) { fmt.Fprintln(os.Stderr, time.Now().Format(time.DateTime), report.OneLine(text)) }
			return agent.Serve(cmd.Context())
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringSliceVar(&agent.Allow, "allow", nil, "an address that may be loaded: `HOST:PORT` as URLs write it, or unix:/PATH (required; repeatable)")
	registerLink(cmd, &agent.Link)
	flags.StringVar(&agent.Name, "name", "", "the `NAME` of this agent's line in results (default: host name and process ID)")
	flags.StringVar(&log, "log", "", "add one line for each request to `FILE`, in vegeta's JSON encoding")
	flags.IntVar(&agent.Options.Workers, "workers", 0, "the most threads that send (default: one for each core)")
	flags.BoolVar(&agent.Options.Portable, "portable", false, "use Go's own networking in place of epoll, as on macOS and Windows")
	return cmd
}
