package archive

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"yarnshim/internal/diagnose"
	"yarnshim/internal/record"
	"yarnshim/internal/testenv"
)

func noon(day int) time.Time { return time.Date(2026, 3, day, 12, 0, 0, 0, time.UTC) }

func application(number int) string { return fmt.Sprintf("application_1700000000000_%04d", number) }

// finished is a container that ran for a minute.
func finished(app, container int, node string, started time.Time) *record.Record {
	return &record.Record{
		Start: record.Start{
			ID: fmt.Sprintf("container_1700000000000_%04d_01_%06d", app, container), Application: application(app),
			User: "ann", Node: node, Time: started, SizeBytes: 1 << 30, Mode: "enforce", Accounting: "smaps",
		},
		Job:     record.Job{Name: "<b>etl</b>\x1b[2J"},
		Samples: []record.Sample{{T: 1000, Held: 100 << 20}, {T: 60_000, Held: 200 << 20}},
		End:     &record.End{T: 60_000, Outcome: record.Succeeded, SizeBytes: 1 << 30, PeakHeldBytes: 200 << 20, GrantedByteSeconds: 60 << 30},
	}
}

func create(t testing.TB, dir string, records ...*record.Record) *Archive {
	t.Helper()
	a, err := Create(dir, Options{})
	testenv.Must(t, err)
	t.Cleanup(a.Close)
	testenv.Must(t, a.Add(records...))
	return a
}

// summarised returns the ids in the table of summaries, and what was wrong with which file.
func summarised(t testing.TB, a *Archive, s Scan) (ids []string, flaws string) {
	t.Helper()
	s.Flaw = func(file string, err error) { flaws += fmt.Sprintln(file, err) }
	testenv.Must(t, a.Summaries(s, func(d *diagnose.Diagnosis) { ids = append(ids, d.ID) }))
	return ids, flaws
}

func TestRangeIsByEndAndReadsOnlyItsDays(t *testing.T) {
	dir := t.TempDir()
	overnight := finished(1, 2, "n1", noon(2).Add(12*time.Hour-time.Second))
	a := create(t, dir, finished(1, 1, "n1", noon(1)), overnight, finished(1, 3, "n1", noon(3)), finished(1, 4, "n1", noon(4)))
	for _, day := range []string{"01", "04"} {
		testenv.Must(t, os.Truncate(filepath.Join(dir, "containers/day=2026-03-"+day, "n1_0.jsonl.gz"), 9))
	}
	ids, flaws := summarised(t, a, Scan{From: dayOf(noon(3)), To: noon(3).Add(time.Minute)})
	if !reflect.DeepEqual(ids, []string{overnight.Start.ID}) || flaws != "" {
		t.Errorf("got %v, with flaws %q", ids, flaws)
	}
}

func TestApplicationReadsOnlyItsDaysAndNodes(t *testing.T) {
	dir := t.TempDir()
	want := []*record.Record{finished(7, 1, "n1", noon(1)), finished(7, 2, "n2", noon(2))}
	a := create(t, dir, finished(8, 1, "n1", noon(1)), want[0], finished(8, 2, "n1", noon(1)), want[1],
		finished(8, 3, "n3", noon(1)), finished(107, 1, "n1", noon(3)))
	for _, name := range []string{
		"records/day=2026-03-01/n3", "records/day=2026-03-03/n1", "containers/day=2026-03-03/n1", // not needed
		"containers/day=2026-03-02/n2", // needed, but the records make up for it
	} {
		testenv.Must(t, os.Truncate(filepath.Join(dir, name+"_0.jsonl.gz"), 9))
	}
	var got []*record.Record
	s := Scan{Flaw: func(file string, err error) { t.Errorf("read %s: %v", file, err) }}
	testenv.Must(t, a.Application(application(7), s, func(r *record.Record) { got = append(got, r) }))
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
