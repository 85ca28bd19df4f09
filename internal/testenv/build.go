package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Build compiles "container-executor", "yarnshim" or "workload" into dir, statically, and
// returns the program's path. The working directory must be inside the module.
func Build(dir, name string) (string, error) {
	pkg := "yarnshim/cmd/" + name
	if name == "workload" {
		pkg = "yarnshim/testdata/workload"
	}
	path := filepath.Join(dir, name)
	cmd := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w", "-o", path, pkg)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build %s: %w\n%s", name, err, out)
	}
	return path, nil
}

// Binary returns the path of a program that Build knows, for any user to run. It comes from the
// folder YARNSHIM_TEST_BIN if that is set, else from the module's build/test folder by way of a copy.
func Binary(t testing.TB, name string) string {
	t.Helper()
	if dir := os.Getenv("YARNSHIM_TEST_BIN"); dir != "" {
		return filepath.Join(dir, name)
	}
	root, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}").Output()
	Must(t, err)
	// A fixed folder lets the go command skip linking when nothing has changed.
	built, err := Build(filepath.Join(strings.TrimSpace(string(root)), "build", "test"), name)
	Must(t, err)
	path := filepath.Join(SharedDir(t), name)
	Copy(t, built, path)
	return path
}

// Copy copies a program. It uses cp because a descriptor that this process held open for writing
// could leak into a parallel test's child, and make the copy "text file busy".
func Copy(t testing.TB, from, to string) {
	t.Helper()
	if out, err := exec.Command("cp", from, to).CombinedOutput(); err != nil {
		t.Fatalf("cp: %v: %s", err, out)
	}
	Must(t, os.Chmod(to, 0o755))
}

// SharedDir makes a scratch folder that every user may write to. It is under /var/tmp because /tmp
// is often a tmpfs, whose files are shared memory and not page cache.
func SharedDir(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp("/var/tmp", "yarnshim-test-")
	Must(t, err)
	t.Cleanup(func() { Must(t, os.RemoveAll(dir)) })
	Must(t, os.Chmod(dir, os.ModeSticky|0o777))
	return dir
}
