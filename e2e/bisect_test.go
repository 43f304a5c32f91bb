package e2e

import "testing"

func TestBisect(t *testing.T) {
	t.Parallel()
	runScripts(t, "bisect")
}
