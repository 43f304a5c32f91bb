package e2e

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/twinlap/twinlap/internal/proc"
)

// browser is one tab of a headless Chromium, driven by the program in ./browser.
type browser struct {
	driver *proc.Process
	visits *json.Encoder
	sights *json.Decoder
}

func startBrowser(t *testing.T) *browser {
	t.Helper()
	chromium, err := exec.LookPath("chromium")
	skipWithout(t, err)
	dir := t.TempDir()
	runCommand(t, goCommand("browser", "build", "-o", dir, ".")).wantCode(t, 0)

	stdin, visits, noInput := os.Pipe()
	sights, stdout, noOutput := os.Pipe()
	cmd := exec.Command(filepath.Join(dir, "browser"), chromium)
	cmd.Stdin, cmd.Stdout = stdin, stdout
	driver, err := proc.Start(cmd)
	if err := errors.Join(noInput, noOutput, err, stdin.Close(), stdout.Close()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		// At the end of its input the driver closes Chromium and removes its profile.
		_ = visits.Close()
		<-driver.Done()
		_ = sights.Close()
	})
	return &browser{driver, json.NewEncoder(visits), json.NewDecoder(sights)}
}

// open shows a page at a width and in a colour scheme. events is all that the
// page requested or complained of.
func (b *browser) open(t *testing.T, page string, width int64, scheme string) (found inspection, events []string) {
	t.Helper()
	var sight struct {
		Value  inspection
		Events []string
	}
	file := filepath.Join(t.TempDir(), "report.html")
	err := os.WriteFile(file, []byte(page), 0o600)
	if err == nil {
		url := "file:///" + strings.TrimPrefix(filepath.ToSlash(file), "/")
		err = b.visits.Encode(map[string]any{"URL": url, "Width": width, "Scheme": scheme, "Script": inspectPage})
	}
	if err == nil {
		err = b.sights.Decode(&sight)
	}
	if err != nil {
		b.driver.Kill()
		t.Fatalf("%v\n%s", err, b.driver.Output())
	}
	return sight.Value, sight.Events
}
