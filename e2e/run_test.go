package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/twinlap/twinlap/internal/result"
)

func TestRun(t *testing.T) {
	t.Parallel()
	url, _ := loadServer(t)
	runScripts(t, "run", "URL="+url)
}

func TestProjectFileReadsAlikeFromAnyEditor(t *testing.T) {
	t.Parallel()
	url, _ := loadServer(t)
	text := "format: 1\nruns:\n  smoke:\n    command: load\n    requests: 3\n    body: |\n      a\n      b\n    expect-body: ^a\\nb\\n$\n    args: " + url + "\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	for name, saved := range map[string]string{
		"CRLF":            strings.ReplaceAll(text, "\n", "\r\n"),
		"byte-order mark": "\ufeff" + text,
		"UTF-16":          utf16,
		"letter case":     strings.NewReplacer("runs", "Runs", "command: load", "COMMAND: Load", "requests", "Requests").Replace(text),
		"blank lines":     "\n\n" + text + "\n  \n",
		"no last newline": strings.TrimSpace(text),
	} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, "twinlap.yaml"), []byte(saved), 0o600); err != nil {
			t.Fatal(err)
		}
		if run := decodeJSON[result.Run](t, runTwinlap(t, dir, "run", "smoke", "--json").wantCode(t, 0)); run.Requests.OK != 3 {
			t.Errorf("%s: %d of 3 requests were ok", name, run.Requests.OK)
		}
	}
}
