package keeper_test

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"yarnshim/e2e/internal/keeper"
	"yarnshim/internal/testutil/testenv"
)

func TestCloseKillsOrphansAndRemovesTheFolder(t *testing.T) {
	dir := t.TempDir()
	lock, err := os.Open(os.DevNull)
	testenv.Must(t, err)
	defer lock.Close()
	k, err := keeper.Start(t.Context(), keeper.Options{Dir: dir}, lock, nil)
	testenv.Must(t, err)
	output := filepath.Join(dir, "output")
	parent, err := k.Run(keeper.Command{
		Args:  []string{"/bin/sh", "-c", "setsid sleep 600 & echo $!"},
		Stdin: os.DevNull, Stdout: output, Stderr: os.DevNull,
	})
	testenv.Must(t, err)
	testenv.Eventually(t, "the shell exits", func() bool { return !testenv.Alive(parent.Pid) })
	printed, err := os.ReadFile(output)
	testenv.Must(t, err)
	orphan, err := strconv.Atoi(strings.TrimSpace(string(printed)))
	testenv.Must(t, err)
	if !slices.Contains(k.Descendants(), orphan) {
		t.Errorf("the orphan %d is not among the descendants %v", orphan, k.Descendants())
	}

	testenv.Must(t, k.Close())
	if testenv.Alive(orphan) {
		t.Error("the orphan lives")
	}
	if testenv.Exists(dir) {
		t.Error("the folder is still there")
	}
}
