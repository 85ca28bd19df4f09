package testenv

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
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

// Binary returns the path of a program that Build knows, for any user to run. It comes from the folder
// YARNSHIM_TEST_BIN if that is set.
func Binary(t testing.TB, name string) string {
	t.Helper()
	if dir := os.Getenv("YARNSHIM_TEST_BIN"); dir != "" {
		return filepath.Join(dir, name)
	}
	path, err := Build(SharedDir(t), name)
	Must(t, err)
	Must(t, os.Chmod(path, 0o755))
	return path
}

// Main runs a package's tests, having built the programs that they will ask Binary for just once.
func Main(m *testing.M, names ...string) {
	if os.Getenv("YARNSHIM_TEST_BIN") == "" {
		dir, err := os.MkdirTemp("/var/tmp", "yarnshim-test-")
		defer os.RemoveAll(dir)
		for _, name := range names {
			_, failed := Build(dir, name)
			err = errors.Join(err, failed, os.Chmod(filepath.Join(dir, name), 0o755))
		}
		if err = errors.Join(err, os.Chmod(dir, 0o755), os.Setenv("YARNSHIM_TEST_BIN", dir)); err != nil {
			panic(err)
		}
	}
	m.Run()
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
