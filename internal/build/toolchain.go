package build

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/twinlap/twinlap/internal/proc"
)

// toolchain is a go command, with the place and environment to run it in.
type toolchain struct {
	path, dir string
	env       []string
	// own is the end of env: what twinlap and the variant have set.
	own []string
	// settings is what `go env` prints.
	settings map[string]string
}

// newToolchain finds the toolchain that the go command picks in dir, which may
// be one that it has to download.
func (b *Builder) newToolchain(ctx context.Context, dir string, env []string) (*toolchain, error) {
	path, err := findGo(env)
	if err != nil {
		return nil, err
	}
	temp, err := b.mkdir("tmp")
	if err != nil {
		return nil, err
	}
	// The go command believes PWD, and ignores an overlay that spells a path otherwise.
	t := &toolchain{path: path, dir: dir, env: os.Environ()}
	t.set(slices.Concat(env, tempEnv(temp), []string{"PWD=" + dir, "GOTMPDIR=" + temp})...)
	out, err := proc.Run(ctx, t.command("env", "-json"))
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(out, &t.settings); err != nil {
		return nil, fmt.Errorf("read the output of go env: %w", err)
	}
	root := t.settings["GOROOT"]
	if _, downloaded := within(t.settings["GOMODCACHE"], root); !downloaded {
		return t, nil
	}
	// Files in the module cache may not be overlaid, but the go command does not
	// recognise them behind a link.
	alias, err := b.goroots.get(root, func() (string, error) {
		alias := filepath.Join(b.dir, fmt.Sprintf("go-%.4x", sha256.Sum256([]byte(root))))
		return alias, linkDir(ctx, root, alias)
	})
	if err != nil {
		return nil, err
	}
	t.settings["GOROOT"] = alias
	t.set("GOROOT="+alias, "GOTOOLCHAIN=local")
	t.path, err = exec.LookPath(filepath.Join(alias, "bin", "go"))
	return t, err
}

func (t *toolchain) set(env ...string) {
	t.env, t.own = append(t.env, env...), append(t.own, env...)
}

// findGo looks where a variant's environment points, or else in our own PATH.
func findGo(env []string) (string, error) {
	if root := lookupEnv(env, "GOROOT"); root != "" {
		return exec.LookPath(filepath.Join(root, "bin", "go"))
	}
	for _, dir := range filepath.SplitList(lookupEnv(env, "PATH")) {
		if path, err := exec.LookPath(filepath.Join(dir, "go")); err == nil {
			return path, nil
		}
	}
	path, err := exec.LookPath("go")
	if errors.Is(err, exec.ErrNotFound) {
		return "", errors.New("no Go toolchain: the go command is not in PATH; install it from https://go.dev/dl")
	}
	return path, err
}

func linkDir(ctx context.Context, target, link string) error {
	if runtime.GOOS != "windows" {
		return os.Symlink(target, link)
	}
	// A junction, unlike a symbolic link, needs no privilege.
	_, err := proc.Run(ctx, proc.Shell(`mklink /J "`+link+`" "`+target+`"`))
	return err
}

func (t *toolchain) command(args ...string) *exec.Cmd {
	cmd := exec.Command(t.path, args...)
	cmd.Dir, cmd.Env = t.dir, t.env
	return cmd
}
