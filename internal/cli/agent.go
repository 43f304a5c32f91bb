package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/twinlap/twinlap/internal/fleet"
	"github.com/twinlap/twinlap/internal/report"
	"github.com/twinlap/twinlap/internal/settings"
)

func newAgent() command {
	return newCommand(cobra.Command{
		Use:   "agent --nats URL --allow HOST:PORT",
		Short: "Generate load for another machine",
		Long: `Join a pool of load generators, and stay in it until interrupted.

'twinlap load --nats URL --agents N' takes N free agents and merges what they
measure. An agent sends load only to the addresses that --allow names.`,
		Example: `  twinlap agent --nats nats://10.0.0.5:4222 --allow 10.0.0.9:8080
  twinlap agent --nats tls://nats.example.com --nats-creds agent.creds --allow api.example.com:443`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
	}, func(set *settings.Set) func(context.Context) error {
		var agent fleet.Agent
		var generator settings.Generator
		set.StringSliceVar(&agent.Allow, "allow", nil, "an address that may be loaded: `HOST:PORT` as URLs write it, or unix:/PATH (required; repeatable)")
		settings.DeclareLink(set, &agent.Link)
		set.StringVar(&agent.Name, "name", "", "the `NAME` of this agent's line in results (default: host name and process ID)")
		generator.Declare(set)
		return func(ctx context.Context) error {
			if err := settings.CompleteLink(&agent.Link, version()); err != nil {
				return err
			}
			// Append, so that restarting an agent does not erase the log of its earlier runs.
			options, closeLog, err := generator.Open(os.O_APPEND)
			if err != nil {
				return err
			}
			host, _ := os.Hostname() // the process ID alone will do
			agent.Name, agent.Options = cmp.Or(agent.Name, fmt.Sprintf("%s/%d", host, os.Getpid())), options
			agent.Notify = func(text string) { fmt.Fprintln(os.Stderr, time.Now().Format(time.DateTime), report.OneLine(text)) }
			return errors.Join(agent.Serve(ctx), closeLog())
		}
	})
}
