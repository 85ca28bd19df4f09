package report

import (
	"bytes"
	"encoding/json"
	"html"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"yarnshim/internal/archive/spool"
	"yarnshim/internal/diagnose"
	"yarnshim/internal/diagnose/framework"
	"yarnshim/internal/executor/spoolwriter"
	"yarnshim/internal/record"
	"yarnshim/internal/testutil/sourcetest"
	"yarnshim/internal/testutil/testenv"
	"yarnshim/internal/text/size"
)

func logPath(dir string, r *record.Record) string {
	return filepath.Join(dir, r.Start.Application, r.Start.ID, record.FileName)
}

func gzipFile(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	testenv.Must(t, err)
	testenv.Must(t, os.WriteFile(path+".gz", []byte(sourcetest.Gzip(t, string(text))), 0o600))
	testenv.Must(t, os.Remove(path))
	return path + ".gz"
}

func TestCompressedRecordsAreRead(t *testing.T) {
	logs, waiting := logged(t, numbered(0, 3)...), spooled(t, numbered(0, 3)...)
	files, _ := spool.Files(waiting)
	inLogs, inSpool := gzipFile(t, logPath(logs, finished(1))), gzipFile(t, files[0])
	for source, want := range map[string]int{logs: 3, waiting: 3, inLogs: 1, inSpool: 1} {
		if r := expect(t, Query{Sources: []string{source}}, want); r.Partial {
			t.Errorf("%s: %v", source, r.Problems)
		}
	}
	expect(t, Query{Sources: []string{"-"}, Stdin: strings.NewReader(sourcetest.Gzip(t, string(finished(0).Marshal())))}, 1)
	moved, _ := yarnshim(t, 0, "archive", "--spool", waiting, "--to", t.TempDir())
	testenv.Contains(t, moved, "Archived 3 records")

	testenv.Must(t, os.Truncate(inLogs, 15))
	testenv.Must(t, os.WriteFile(logs+"/more.jsonl.zst", []byte("\x28\xb5\x2f\xfd\x04"), 0o600))
	testenv.Contains(t, expect(t, Query{Sources: []string{logs}}, 2).Text(1), "partial: 2 inputs",
		"yarnshim.jsonl.gz: it is compressed, and cut off", "more.jsonl.zst: it is compressed with zstd")
}

func TestAJobCannotForgeARecordByCompressingIt(t *testing.T) {
	logs := logged(t, finished(0))
	forged := sourcetest.Gzip(t, string(finished(1).Marshal()))
	testenv.Must(t, os.WriteFile(logPath(logs, finished(0))+".gz", []byte(forged), 0o600))
	testenv.Contains(t, expect(t, Query{Sources: []string{logs}}, 1).Text(1), "the record of another container")
}

func TestAnArchiveInsideAFolderIsNamed(t *testing.T) {
	logs := logged(t, finished(0))
	testenv.Must(t, os.Rename(archived(t, finished(1)), logs+"/kept"))
	testenv.Contains(t, expect(t, Query{Sources: []string{logs}}, 1).Text(1), "partial: 1 input", "kept: it is an archive")
}

func TestDuplicatesCountsTheContainersInSeveralSources(t *testing.T) {
	logs, waiting, stored := logged(t, numbered(0, 4)...), spooled(t, numbered(3, 6)...), archived(t, numbered(2, 5)...)
	final := filepath.Join(filepath.Dir(logPath(logs, finished(0))), record.FinalCopyName)
	testenv.Must(t, os.WriteFile(final, finished(0).Marshal(), 0o600))
	for _, c := range []struct {
		want int
		args []string
	}{
		{0, []string{logs}}, {4, []string{logs, logs}}, {3, []string{waiting, waiting}}, {3, []string{stored, stored}},
		{3, []string{logs, waiting, stored}}, {1, []string{logs, waiting, stored, "--since", "2026-03-06"}},
	} {
		text, _ := yarnshim(t, 0, append([]string{"report", "--json"}, c.args...)...)
		var got struct{ Duplicates *int }
		testenv.Must(t, json.Unmarshal([]byte(text), &got))
		if got.Duplicates == nil || *got.Duplicates != c.want {
			t.Errorf("%q: want %d duplicates in\n%.700s", c.args, c.want, text)
		}
	}
}

func TestADamagedLogIsNoGapIfItsContainerIsStored(t *testing.T) {
	logs, printed := logged(t, numbered(0, 3)...), filepath.Join(t.TempDir(), "logs.txt")
	testenv.Must(t, os.WriteFile(logPath(logs, finished(0)), nil, 0o600))
	testenv.Must(t, os.WriteFile(logPath(logs, finished(1)), []byte("overwritten\n"), 0o600))
	testenv.Must(t, os.WriteFile(printed, []byte("Container: "+finished(1).Start.ID+" on n1\nLogType:"+record.FileName+
		"\nLogLength:4\nLogContents:\nbad\n\nEnd of LogType:"+record.FileName+"\n"), 0o600))
	for _, stored := range []string{spooled(t, numbered(0, 2)...), archived(t, numbered(0, 2)...)} {
		if r := expect(t, Query{Sources: []string{logs, printed, stored}}, 3); r.Partial {
			t.Errorf("partial: %v", r.Problems)
		}
	}
	if r := expect(t, Query{Sources: []string{logs, printed, spooled(t, finished(0))}}, 2); r.Skipped != 2 {
		t.Errorf("want both copies of the missing container, got %v", r.Problems)
	}
}

func TestDropsCountWhereverTheSpoolIs(t *testing.T) {
	copies := t.TempDir()
	waiting := filepath.Join(copies, "node1")
	testenv.Must(t, os.Rename(spooled(t, finished(0)), waiting))
	_, err := spoolwriter.Put(waiting, finished(1).Marshal(), 1)
	testenv.Must(t, err)
	testenv.Must(t, os.WriteFile(waiting+"/README", nil, 0o600))
	for _, source := range []string{waiting, copies} {
		if r := expect(t, Query{Sources: []string{source}}, 1); r.RecordsDropped != 1 || !r.Partial {
			t.Errorf("%s: %d dropped", source, r.RecordsDropped)
		}
	}
}

func TestAnEmptyReportSaysWhereRecordsWait(t *testing.T) {
	const waits = "No containers were found. A record waits in its node's spool"
	waiting := spooled(t, numbered(0, 2)...)
	for _, unused := range []string{t.TempDir(), archived(t)} {
		testenv.Contains(t, expect(t, Query{Sources: []string{unused}}, 0).Text(1), waits, "give both as sources")
		testenv.Contains(t, expect(t, Query{Sources: []string{unused}, NodeSpool: waiting}, 0).Text(1), waits,
			waiting+", has 2 files: add it")
	}
	q := Query{Sources: []string{waiting + "/"}, NodeSpool: waiting, Range: Range{From: monday().AddDate(1, 0, 0)}}
	if text := expect(t, q, 0).Text(1); strings.Contains(text, "add it") {
		t.Errorf("it asks for a source that it has: %s", text)
	}
}

func TestAnEmptyReportListsTheQueuesAndUsersThatItSaw(t *testing.T) {
	records := numbered(0, 4)
	for i, queue := range []string{"root.etl", "adhoc\x1b[2J", "secret"} {
		records[i].Job.Queue = queue
	}
	records[2].Start.User = "bo"
	sources := []string{archived(t, records...)}
	testenv.Contains(t, expect(t, Query{Sources: sources, Queue: "elt", User: "ana"}, 0).Text(1),
		`these queues: (not named), adhoc\x1b[2J, etl.`)
	testenv.Contains(t, expect(t, Query{Sources: sources, User: "anna"}, 0).Text(1), "these users: ana, bo.")
}

func TestSettingsComeWithTheirWarnings(t *testing.T) {
	const warning = "Remove any --executor-memory, which overrides spark.executor.memory."
	page := filepath.Join(t.TempDir(), "week.html")
	text, _ := yarnshim(t, 0, "report", "--html", page, archived(t, finished(0)))
	markup, err := os.ReadFile(page)
	testenv.Must(t, err)
	testenv.Contains(t, text, "--conf spark.executor.memory=", warning)
	testenv.Contains(t, html.UnescapeString(string(markup)), ">"+warning+"<")

	plain, hidden, large := finished(0), finished(0), finished(0)
	plain.Job.Settings = map[string]string{framework.ResourceProfile: "1"} // the job's code sets its size
	hidden.Job = record.Job{Framework: "mapreduce", Role: "map", MaxHeapBytes: 7 * size.GiB,
		Settings: map[string]string{"_JAVA_OPTIONS": "-Xmx7g -Dpassword=x"}}
	large.Start.Allocation = &record.Allocation{MaximumBytes: 2 * size.GiB}
	large.End.Outcome, large.End.SizeBytes, large.Start.SizeBytes = record.KilledMemory, 2*size.GiB, 2*size.GiB
	large.Job.MaxHeapBytes = 1536 * size.MiB
	for phrase, r := range map[string]*record.Record{
		"Lower any -Xms": plain, "in place of <hidden>": hidden, "raise yarn.scheduler.maximum-allocation-mb": large,
	} {
		advice := diagnose.Container(r).Advice
		if got := (row{Advice: advice}).Warnings(); !strings.Contains(strings.Join(got, " "), phrase) {
			t.Errorf("no %q in %q, from %+v", phrase, got, advice)
		}
	}
}

func TestARecordNamedAsJSONIsReadInAFolder(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"a.json": string(finished(0).Marshal()), "b.json.gz": sourcetest.Gzip(t, string(finished(1).Marshal())),
		"c.ndjson":    "\ufeff\r\n" + string(finished(2).Marshal()),
		"report.json": `{"containers": 3}`, "empty.json": "", "other.json": `{"format":"csv"}` + "\n" + `{"start":1}`,
	} {
		testenv.Must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	if r := expect(t, Query{Sources: []string{dir}}, 3); r.Partial {
		t.Errorf("other JSON is no problem, but got %v", r.Problems)
	}
	unreadable := filepath.Join(dir, "d.json.xz")
	testenv.Must(t, os.WriteFile(unreadable, []byte("\xfd7zXZ\x00"), 0o600))
	if r := expect(t, Query{Sources: []string{dir}}, 3); r.Skipped != 1 || r.Problems[0].Source != unreadable {
		t.Errorf("want the file that may be a record named, got %v", r.Problems)
	}
}

func TestADamagedLineInARecordThatCountsIsNamed(t *testing.T) {
	running := finished(2)
	running.End, running.Start.User = nil, "bo"
	logs := logged(t, finished(0), finished(1), running)
	path := logPath(logs, finished(0))
	testenv.Must(t, os.WriteFile(path, bytes.Replace(finished(0).Marshal(), []byte("\n"), []byte("\ngarbage\n"), 1), 0o600))
	for name, c := range map[string]struct {
		query Query
		want  int
	}{
		"it counts":            {Query{Sources: []string{logs}}, 1},
		"a spool has it":       {Query{Sources: []string{logs, spooled(t, finished(0))}}, 0},
		"it is another user's": {Query{Sources: []string{logs}, User: "bo"}, 0},
	} {
		r, err := Read(c.query)
		testenv.Must(t, err)
		named := strings.Contains(r.Text(0), path+": line 2 is damaged")
		if r.Damaged != c.want || named != (c.want > 0) || r.Partial {
			t.Errorf("%s: %d damaged in\n%s", name, r.Damaged, r.Text(0))
		}
	}
}
