package main

import (
	"os/exec"
	"testing"
	"time"

	"yarnshim/internal/live"
	"yarnshim/internal/testenv"
)

func TestTopsJSONCannotActOnATerminal(t *testing.T) {
	dir := t.TempDir()
	status, err := live.Open(dir, "container_17_0001_01_000001")
	testenv.Must(t, err)
	defer status.Close()
	status.Update(live.Status{Job: "\u009b2J\u202e", Updated: time.Now()})
	out, err := exec.Command(testenv.Binary(t, "yarnshim"), "top", "--json", "--state-dir", dir).Output()
	testenv.Must(t, err)
	testenv.Contains(t, string(out), `"job": "\u009b2J\u202e"`)
}
