package cli

import (
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func save(cmd *cobra.Command, words ...string) (string, error) {
	given, err := givenFlags(cmd.Flags(), words)
	return strings.Join(savedArgs(cmd, given), " "), err
}

func TestANewFlagIsSafe(t *testing.T) {
	cmd := &cobra.Command{Use: "future"}
	cmd.Flags().StringArray("novelty", nil, "")
	got, _ := save(cmd, "--novelty", "fast", `--novelty={"a": "b"}`, "hunter22")
	if want := "future --novelty fast --novelty REDACTED REDACTED"; got != want {
		t.Errorf("got %s", got)
	}
}

func TestOrdinaryCommandsAreSavedAsGiven(t *testing.T) {
	for _, c := range []struct {
		cmd  *cobra.Command
		line string
	}{
		{newBench(), "--base HEAD@{1} --bench Token/key=5 --by key --margin 2.5% --cpu 1,4 --gate --variant token=GOGC=400 ./auth -- -test.benchtime=1x"},
		{newLoadCommand(), "-c 10 -d 1m30s -r 100..5000/s -m POST --key client.pem -k --fail-on p99>=20ms --format markdown localhost:8080/a?b=c"},
		{newHTTP(), "--server ./cmd/api --arg -port --arg {port} --prepare make --explain=false --ready /healthz /users"},
	} {
		if got, err := save(c.cmd, strings.Fields(c.line)...); err != nil || !slices.Equal(strings.Fields(got)[1:], strings.Fields(c.line)) {
			t.Errorf("%s became %s, %v", c.line, got, err)
		}
	}
}

func TestAFlagWithOneValueIsRefusedTwice(t *testing.T) {
	if _, err := save(newLoadCommand(), "-c", "1", "--connections=2"); err == nil || !strings.Contains(err.Error(), "--connections") {
		t.Errorf("got %v", err)
	}
	if _, err := save(newLoadCommand(), "-k", "-k", "-H", "a: b", "-H", "c: d"); err != nil {
		t.Error(err)
	}
}
