package e2e

import "testing"

func TestHistory(t *testing.T) {
	t.Parallel()
	runScripts(t, "history")
}
