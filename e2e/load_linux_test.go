package e2e

import (
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/twinlap/twinlap/internal/result"
)

func TestLoadDoesNotBlameItsSuspendOnTheServer(t *testing.T) {
	t.Parallel()
	url, served := loadServer(t)
	cmd := twinlapCommand(t, "load", "-c", "4", "-d", "2", "-t", "5", "--fail-on", "max>5s", "--fail-on", "failed>0", "--json", url+"/slow")
	_, wait := startCommand(t, cmd)
	eventually(t, "load arrives", func() bool { return served.Load() > 0 })
	_ = cmd.Process.Signal(syscall.SIGSTOP)
	time.Sleep(6 * time.Second)
	_ = cmd.Process.Signal(syscall.SIGCONT)
	run := decodeJSON[result.Run](t, wait().wantCode(t, 0))
	if run.Suspended < 5 || run.Seconds > 5 || !strings.Contains(strings.Join(run.Warnings, ""), "suspended") {
		t.Errorf("%v s, of which %v suspended; warnings %q", run.Seconds, run.Suspended, run.Warnings)
	}
}
