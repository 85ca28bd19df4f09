package source

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"yarnshim/internal/record"
	"yarnshim/internal/testutil/sourcetest"
	"yarnshim/internal/testutil/testenv"
)

// standIn makes a script Hadoop's "yarn". The end-to-end tests run the real one.
func standIn(t *testing.T, script string) {
	t.Helper()
	home := t.TempDir()
	write(t, "#!/bin/sh\n"+script, home, "bin", "yarn")
	t.Setenv("HADOOP_YARN_HOME", home)
	t.Setenv("YARN_CONF_DIR", home) // which names no cluster
}

func TestAnIDIsLookedUpWithYarnLogs(t *testing.T) {
	dir := t.TempDir()
	logs, arguments := write(t, aggregated(1, record.FileName, text(1)), dir, "logs"), filepath.Join(dir, "arguments")
	standIn(t, "echo \"$@\" >"+arguments+"; cat "+logs)
	const withEpoch = "container_e17_1700000000000_0042_01_000001"
	for id, want := range map[string]string{
		sourcetest.Application:   "",
		"job_1700000000000_0042": "",
		withEpoch:                " -containerId " + withEpoch,
	} {
		read("", YARN(testenv.Timeout), id).expect(t, []string{text(1)})
		got, err := os.ReadFile(arguments)
		testenv.Must(t, err)
		if want = "logs -applicationId " + sourcetest.Application + want +
			" -log_files yarnshim.jsonl yarnshim.jsonl.final\n"; string(got) != want {
			t.Errorf("%s ran yarn %s, want %s", id, got, want)
		}
	}
	sourcetest.Save(t, dir, executor(2))
	t.Chdir(dir)
	read("", YARN(testenv.Timeout), sourcetest.Application).expect(t, []string{text(2)}) // a folder of that name wins
}

func TestYarnLogsFailing(t *testing.T) {
	logs := write(t, aggregated(1, record.FileName, text(1)), t.TempDir(), "logs")
	standIn(t, `printf '1 INFO connecting\nPermission denied: user=bob\n\tat org.apache.X\n' >&2; exit 255`)
	read("", YARN(testenv.Timeout), sourcetest.Application).expect(t, nil,
		"failed (exit status 255): Permission denied: user=bob")
	standIn(t, "cat "+logs+"; exit 1")
	read("", YARN(testenv.Timeout), sourcetest.Application).expect(t, []string{text(1)}, "failed (exit status 1)")
	standIn(t, "true")
	read("", YARN(testenv.Timeout), sourcetest.Application).expect(t, nil, "printed no yarnshim.jsonl")
	// The loop outlives its shell, until the pipe is closed.
	standIn(t, "while echo retrying; do sleep 0.1; done & wait")
	read("", YARN(200*time.Millisecond), sourcetest.Application).expect(t, nil, "did not finish within 200ms")
	for _, variable := range []string{"PATH", "HADOOP_HOME", "HADOOP_YARN_HOME"} {
		t.Setenv(variable, "")
	}
	read("", YARN(testenv.Timeout), sourcetest.Application).expect(t, nil, `needs Hadoop's "yarn" command`)
}

func TestLogsAreSaidToHoldNoRecordOnlyOnceTheyAreAggregated(t *testing.T) {
	const (
		noMatch = `printf '%s\n' '1 WARN util.NativeCodeLoader: Unable to load native-hadoop library' \
'Can not find any log file matching the pattern: [yarnshim.jsonl, yarnshim.jsonl.final] for the application: a' \
'Can not find the logs for the application: a with the appOwner: ana' >&2; exit 255`
		none, unsure = "these logs hold no yarnshim.jsonl", "may not be aggregated yet"
	)
	done := managerOf(application("FINISHED", aggregationDone))
	for name, c := range map[string]struct {
		manager          pages
		id, script, want string
	}{
		"aggregated":    {done, sourcetest.Application, noMatch, none},
		"aggregating":   {managerOf(application("FINISHED", "RUNNING")), sourcetest.Application, noMatch, unsure},
		"forgotten":     {pages{}, sourcetest.Application, noMatch, unsure},
		"one container": {done, sourcetest.ID(9), noMatch, unsure},
		"unreadable":    {done, sourcetest.Application, "echo Permission denied >&2; " + noMatch, `"yarn logs" failed`},
	} {
		t.Run(name, func(t *testing.T) {
			mockCluster(t, c.manager, c.script)
			got := lookUp(c.id)
			got.expect(t, nil, c.want)
			if c.script == noMatch {
				got.expect(t, nil, "the job's own output")
			}
		})
	}
}
