package promises

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"yarnshim/internal/testutil/testenv"

	"golang.org/x/tools/go/packages"
)

var (
	newRelease = flag.String("snapshot", "", "write the snapshot of this `release`")
	sourceDir  = flag.String("source", "../..", "the `folder` of the source to read")
)

const snapshotDir = "testdata/releases"

func TestPromisesAreKept(t *testing.T) {
	s := buildSource(t, *sourceDir)
	s.addGoNames()
	s.addCommands()
	s.addJSONFields()
	s.addCfgKeys()
	s.addPuppetNames()

	snapshots, _ := filepath.Glob(snapshotDir + "/*.txt")
	if len(snapshots) == 0 && *newRelease == "" {
		t.Fatalf("%s has no snapshot", snapshotDir)
	}
	for _, path := range snapshots {
		for promise := range strings.SplitSeq(strings.TrimSpace(readFile(t, path)), "\n") {
			if !s.promises[promise] {
				t.Errorf("lost since %s: %s", strings.TrimSuffix(filepath.Base(path), ".txt"), promise)
			}
		}
	}
	if *newRelease != "" && !t.Failed() {
		s.writeSnapshot(filepath.Join(snapshotDir, *newRelease+".txt"))
	}
}

// source is one copy of the repository, built, with the promises that have been found in it.
type source struct {
	*testing.T
	dir, binDir string
	packages    []*packages.Package // of this module: the programs, and all that they import
	promises    map[string]bool
}

func buildSource(t *testing.T, dir string) *source {
	s := &source{T: t, dir: dir, binDir: t.TempDir(), promises: map[string]bool{}}
	env := append(os.Environ(), "CGO_ENABLED=0")
	flags := []string{"-trimpath", "-buildvcs=false"}
	build := exec.Command("go", slices.Concat([]string{"build", "-o", s.binDir}, flags, []string{"./cmd/..."})...)
	build.Dir, build.Env = dir, env
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", build, err, out)
	}

	config := &packages.Config{Dir: dir, Env: env, BuildFlags: flags, Mode: packages.NeedName | packages.NeedImports}
	roots, err := packages.Load(config, append([]string{"./cmd/..."}, publicPackages()...)...)
	testenv.Must(t, err)
	var ours []string
	for p := range packages.Postorder(roots) {
		if strings.HasPrefix(p.ID, "yarnshim/") {
			ours = append(ours, p.ID)
		}
	}
	config.Mode = packages.LoadSyntax
	s.packages, err = packages.Load(config, ours...)
	testenv.Must(t, err)
	if packages.PrintErrors(s.packages) > 0 {
		t.FailNow()
	}
	return s
}

func (s *source) add(format string, args ...any) { s.promises[fmt.Sprintf(format, args...)] = true }

// run calls a program of cmd, and returns its standard output and error, and whether it exited with 0.
func (s *source) run(stdin, program string, args ...string) (stdout, stderr string, ok bool) {
	var out, errOut strings.Builder
	cmd := exec.CommandContext(s.Context(), filepath.Join(s.binDir, program), args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &out, &errOut
	cmd.Env = []string{"HADOOP_CONF_DIR=" + s.binDir} // which keeps the machine's own settings out
	err := cmd.Run()
	if cmd.ProcessState == nil {
		s.Fatal(err)
	}
	return out.String(), errOut.String(), err == nil
}

func (s *source) writeSnapshot(path string) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	testenv.Must(s.T, err)
	_, err = fmt.Fprintln(file, strings.Join(slices.Sorted(maps.Keys(s.promises)), "\n"))
	testenv.Must(s.T, errors.Join(err, file.Close()))
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	testenv.Must(t, err)
	return string(text)
}
