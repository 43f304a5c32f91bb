package grpc

import (
	"context"
	"errors"

	"github.com/twinlap/twinlap/internal/load"
)

// HealthPath is that of gRPC's standard health check.
const HealthPath = "/grpc.health.v1.Health/Check"

// NotReady returns an error while the server at base says that it is not serving. A server
// without the health service is ready, and any other fault is left for the load to find.
func NotReady(ctx context.Context, plan load.Plan, base string) error {
	const serving = 1
	c, err := newClient(plan, base)
	if err != nil {
		return err
	}
	defer c.close()
	answer, err := c.call(ctx, HealthPath[1:], nil)
	switch {
	case err == nil && number(answer, firstField) != serving:
		return errors.New("its gRPC health check does not answer SERVING")
	case hasCode(err, codeUnavailable), errors.Is(err, context.DeadlineExceeded):
		return err
	}
	return nil
}
