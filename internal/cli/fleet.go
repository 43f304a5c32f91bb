package cli

import (
	"cmp"
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/twinlap/twinlap/internal/fleet"
	"github.com/twinlap/twinlap/internal/load"
	"github.com/twinlap/twinlap/internal/result"
	"github.com/twinlap/twinlap/internal/usage"
)

// registerLink adds the flags that "agent" and "load" share.
func registerLink(cmd *cobra.Command, link *fleet.Link) {
	flags := cmd.Flags()
	flags.StringVar(&link.URL, "nats", "", "the `URL` of the NATS server at which agents meet (default: $NATS_URL)")
	flags.StringVar(&link.Credentials, "nats-creds", "", "sign in to NATS with this credentials `FILE`")
	flags.StringVar(&link.CA, "nats-ca", "", "use TLS to NATS, and trust the certificates in this PEM `FILE`")
	flags.StringVar(&link.Cert, "nats-cert", "", "client certificate for NATS, a PEM `FILE`")
	flags.StringVar(&link.Key, "nats-key", "", "its private key, a PEM `FILE` (default: the --nats-cert file)")
}

func completeLink(link *fleet.Link) error {
	link.Version = version()
	if link.URL = cmp.Or(link.URL, os.Getenv("NATS_URL")); link.URL == "" {
		return usage.Errorf("agents meet at a NATS server: name it with --nats, as in --nats nats://localhost:4222")
	}
	return link.Check()
}

// fleetFlags hand the work of "load" to agents.
type fleetFlags struct{ coordinator fleet.Coordinator }

func (f *fleetFlags) register(cmd *cobra.Command) {
	cmd.Flags().IntVar(&f.coordinator.Agents, "agents", 0, "have `N` agents share the load; each runs 'twinlap agent'")
	registerLink(cmd, &f.coordinator.Link)
}

func (f *fleetFlags) used() bool { return f.coordinator.Agents > 0 }

func (f *fleetFlags) check(cmd *cobra.Command) error {
	c, given := &f.coordinator, cmd.Flags().Changed
	switch {
	case !given("agents") && !given("nats") && c.Credentials+c.CA+c.Cert+c.Key == "":
		return nil
	case c.Agents < 1 || c.Agents > fleet.MaxAgents:
		return usage.Errorf("say how many agents are to send the load, with --agents from 1 to %d", fleet.MaxAgents)
	case given("log"):
		return usage.Errorf("agents send back histograms and not single requests: give --log to each 'twinlap agent'")
	case given("workers") || given("portable"):
		return usage.Errorf("each agent has its own --workers and --portable: give them to 'twinlap agent'")
	}
	return completeLink(&c.Link)
}

func (f *fleetFlags) measure(ctx context.Context, m load.Measurement, progress *progress) (*result.Load, error) {
	f.coordinator.Notify = progress.line
	defer f.coordinator.Close()
	progress.status("gathering agents")
	return m.Run(ctx, f.coordinator.Run)
}

func (f *fleetFlags) warnings(r *result.Load) []string {
	return append(f.coordinator.Warnings, fleet.Limits(r)...)
}
