package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"yarnshim/internal/archive"
	"yarnshim/internal/archive/spool"
	"yarnshim/internal/diagnose/framework"
	"yarnshim/internal/executor/spoolwriter"
	"yarnshim/internal/record"
	"yarnshim/internal/testutil/sourcetest"
	"yarnshim/internal/testutil/testenv"
	"yarnshim/internal/text/size"
)

func TestMain(m *testing.M) { testenv.Main(m, "yarnshim") }

// finished is the record of a Spark executor that held 2 GB of its 8 for an hour, on the nth day of the week.
func finished(n int) *record.Record {
	const hour = 3_600_000
	return &record.Record{
		Start: record.Start{
			ID: fmt.Sprintf("container_1700000000000_0001_01_%06d", n), Application: "application_1700000000000_0001",
			User: "ana", Node: "n1",
			Time: monday().AddDate(0, 0, n%7), SizeBytes: 8 * size.GiB, Mode: "observe", Accounting: "smaps",
		},
		Job: record.Job{
			Framework: framework.Spark, Version: "3.5.1", Role: framework.Executor, Name: "etl",
			MaxHeapBytes: 7 * size.GiB,
		},
		Samples: []record.Sample{
			{T: hour / 2, Held: 2 * size.GiB, CPU: hour / 2}, {T: hour, Held: 2 * size.GiB, CPU: hour},
		},
		Splits: []record.Split{{T: hour, Parts: record.Parts{Heap: 1536 * size.MiB, Native: 512 * size.MiB}}},
		End: &record.End{
			T: hour, Outcome: record.Succeeded, SizeBytes: 8 * size.GiB, PeakHeldBytes: 2 * size.GiB,
			PeakRSSBytes:       2 * size.GiB,
			GrantedByteSeconds: 8 * gbHour, HeldByteSeconds: 2 * gbHour,
		},
	}
}

func numbered(from, to int) (records []*record.Record) {
	for n := from; n < to; n++ {
		records = append(records, finished(n))
	}
	return records
}

func archived(t testing.TB, records ...*record.Record) string {
	dir := t.TempDir()
	a, err := archive.Create(dir, archive.Options{})
	testenv.Must(t, err)
	defer a.Close()
	testenv.Must(t, a.Add(records...))
	return dir
}

func spooled(t *testing.T, records ...*record.Record) string {
	dir := t.TempDir()
	for _, r := range records {
		_, err := spoolwriter.Put(dir, r.Marshal(), size.GiB)
		testenv.Must(t, err)
	}
	return dir
}

func logged(t *testing.T, records ...*record.Record) string {
	dir := t.TempDir()
	for _, r := range records {
		sourcetest.Save(t, dir, r)
	}
	return dir
}

func expect(t *testing.T, q Query, containers int) *Report {
	t.Helper()
	r, err := Read(q)
	testenv.Must(t, err)
	if n := float64(containers); r.Containers != containers || r.GrantedByteSeconds != n*8*gbHour ||
		r.HeldByteSeconds != n*2*gbHour {
		t.Errorf("want %d containers, got %+v and %v", containers, r.Totals, r.Problems)
	}
	return r
}

func TestAContainerInSeveralSourcesCountsOnce(t *testing.T) {
	forged, running, relaunched := finished(3), finished(4), finished(0)
	forged.End.HeldByteSeconds, running.End = 0, nil
	relaunched.Start.Time = relaunched.Start.Time.Add(2 * time.Hour)
	logs, waiting := logged(t, forged, running, finished(8), relaunched), spooled(t, numbered(5, 8)...)
	first, second := archived(t, numbered(0, 6)...), archived(t, numbered(2, 7)...)
	for _, c := range []struct {
		sources []string
		want    int
	}{
		{[]string{first, first}, 6},
		{[]string{first, second}, 7},
		{[]string{waiting, first, waiting}, 8},
		{[]string{logs, first}, 8},
		{[]string{logs, first, second, waiting, logs, spooled(t)}, 10},
	} {
		if r := expect(t, Query{Sources: c.sources}, c.want); r.Partial {
			t.Errorf("partial: %v", r.Problems)
		}
	}
}

func TestEverySourceGivesTheSameSavingAndHonoursTheRange(t *testing.T) {
	records := numbered(0, 7)
	records[2].Start.User = "bo"
	for _, source := range []string{archived(t, records...), spooled(t, records...), logged(t, records...)} {
		q := Query{Sources: []string{source}}
		if r := expect(t, q, 7); r.FreeableByteSeconds != 7*5*gbHour || r.Jobs[0].AdvisedBytes != 3*size.GiB {
			t.Errorf("got %+v", r.Jobs[0])
		}
		q.Range = Range{monday().Add(day + time.Hour), monday().Add(4*day + time.Hour)}
		expect(t, q, 3)
		q.User = "ana"
		expect(t, q, 2)
	}
}

func TestARecordThatIsArchivedDuringTheReadingCountsOnce(t *testing.T) {
	waiting, dir := spooled(t, numbered(0, 5)...), archived(t)
	moved := false
	r := expect(t, Query{Sources: []string{dir, waiting}, Progress: func(Progress) {
		if !moved {
			moved = true
			yarnshim(t, 0, "archive", "--spool", waiting, "--to", dir)
		}
	}}, 5)
	if files, _ := spool.Files(waiting); r.Partial || files != nil {
		t.Errorf("problems %v, and %v are left", r.Problems, files)
	}
}

func TestDroppedRecordsMakeTheTotalsPartial(t *testing.T) {
	waiting := spooled(t, finished(0))
	_, err := spoolwriter.Put(waiting, finished(1).Marshal(), 1)
	testenv.Must(t, err)
	testenv.Contains(t, expect(t, Query{Sources: []string{waiting}}, 1).Text(1),
		"partial: at least 1 record never reached a spool")
	if expect(t, Query{Sources: []string{waiting}, Range: Range{To: monday().Add(day)}}, 1).Partial {
		t.Error("a drop on another day counts")
	}
}

func yarnshim(t testing.TB, status int, args ...string) (stdout, stderr string) {
	t.Helper()
	var out, errs bytes.Buffer
	cmd := exec.CommandContext(t.Context(), testenv.Binary(t, "yarnshim"), args...)
	cmd.Stdout, cmd.Stderr = &out, &errs
	err := cmd.Run()
	if cmd.ProcessState.ExitCode() != status {
		t.Fatalf("%q: %v, want status %d\n%s%s", args, err, status, &out, &errs)
	}
	return out.String(), errs.String()
}

func TestADamagedArchiveFileIsNamedAndSkipped(t *testing.T) {
	for name, damage := range map[string]func([]byte) []byte{
		"cut off":     func(b []byte) []byte { return b[:len(b)-5] },
		"one bit":     func(b []byte) []byte { b[len(b)/2] ^= 1; return b },
		"emptied":     func([]byte) []byte { return nil },
		"overwritten": func([]byte) []byte { return []byte("<html>") },
	} {
		t.Run(name, func(t *testing.T) {
			dir, page := archived(t, numbered(0, 14)...), filepath.Join(t.TempDir(), "week.html")
			files, _ := filepath.Glob(dir + "/containers/day=2026-03-04/*.gz")
			whole, err := os.ReadFile(files[0])
			testenv.Must(t, err)
			testenv.Must(t, os.WriteFile(files[0], damage(whole), 0o600))

			text, _ := yarnshim(t, 1, "report", dir, "--html", page)
			html, _ := os.ReadFile(page)
			data, warnings := yarnshim(t, 1, "report", "--json", dir)
			for _, output := range []string{text, string(html), warnings} {
				testenv.Contains(t, output, "These totals are partial", files[0]+": it is damaged")
			}
			var r Report
			testenv.Must(t, json.Unmarshal([]byte(data), &r))
			if r.Containers != 12 || !r.Partial || r.Problems[0].Source != files[0] {
				t.Errorf("got %s", data)
			}
			replayed, _ := yarnshim(t, 1, "report", "--lend", "2", dir)
			testenv.Contains(t, replayed, "12 containers of", files[0]+": it is damaged")
			yarnshim(t, 0, "report", "--since", "2026-03-05", dir)
		})
	}
}

func TestWrongCallsNameTheirCause(t *testing.T) {
	dir, file := archived(t, finished(0)), filepath.Join(t.TempDir(), "a.jsonl")
	testenv.Must(t, os.WriteFile(file, finished(1).Marshal(), 0o600))
	for phrase, args := range map[string][]string{
		"nothing to read":    {},
		"no such file":       {dir, dir + "/missing"},
		"write an age":       {dir, "--since", "yesterday"},
		"must be earlier":    {dir, "--since", "1d", "--until", "7d"},
		"--top must be":      {dir, "--top", "-1"},
		"would overwrite":    {"--html", file, dir},
		"missing/week.html:": {"--html", dir + "/missing/week.html", dir},
	} {
		_, message := yarnshim(t, 2, append([]string{"report"}, args...)...)
		testenv.Contains(t, message, phrase)
	}
	text, _ := yarnshim(t, 0, "report", dir, file, "--since", "2026-03-03", "--until", "2026-03-03")
	testenv.Contains(t, text, "1 container of")
	data, _ := yarnshim(t, 0, "report", "--json", spooled(t))
	testenv.Contains(t, data, `"containers": 0`, `"jobs": []`)
}

func TestProgressShowsOnlyOnALongRead(t *testing.T) {
	dir := archived(t, numbered(0, 7)...)
	for _, c := range []struct {
		terminal bool
		step     time.Duration
		want     string
	}{
		{true, time.Millisecond, ""},
		{true, 300 * time.Millisecond, "Read 4 containers, in 3 of 7 files\r\x1b[K"},
		{false, 3 * time.Second, "Read 4 containers, in 3 of 7 files\n"},
	} {
		var out strings.Builder
		now := monday()
		meter := NewProgressPrinter(&out, c.terminal, func() time.Time { return now })
		expect(t, Query{Sources: []string{dir}, Progress: func(p Progress) { now = now.Add(c.step); meter.Show(p) }}, 7)
		meter.Clear()
		if out.String() != c.want {
			t.Errorf("got %q, want %q", &out, c.want)
		}
	}
}
