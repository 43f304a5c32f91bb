package cli

import (
	"fmt"
	"os"

	"github.com/twinlap/twinlap/internal/prometheus"
	"github.com/twinlap/twinlap/internal/settings"
	"github.com/twinlap/twinlap/internal/usage"
)

// serveMetrics starts the Prometheus endpoint. It returns nil without --prometheus.
func serveMetrics(at settings.Prometheus) (*prometheus.Metrics, error) {
	if at.Address == "" {
		return nil, nil
	}
	metrics, err := prometheus.Serve(at.Address)
	if err != nil {
		return nil, usage.Errorf("--prometheus: %w; name a free port of this machine, or 0 for any", err)
	}
	fmt.Fprintf(os.Stderr, "Metrics: %s\n", metrics.URL)
	return metrics, nil
}
