package shim

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"yarnshim/internal/diagnose"
	"yarnshim/internal/diagnose/framework"
	"yarnshim/internal/record"
	"yarnshim/internal/testutil/testenv"
	"yarnshim/internal/testutil/workload"
)

func (b *box) recordFile() string { return b.logDir() + "/" + record.FileName }

func (r *rig) records(paths ...string) (found []*record.Record) {
	r.t.Helper()
	for _, path := range paths {
		testenv.Must(r.t, record.Read(strings.NewReader(r.read(path)), func(read *record.Record, flaw error) {
			testenv.Must(r.t, flaw)
			found = append(found, read)
		}))
	}
	return found
}

func (r *rig) spooled() []string {
	paths, _ := filepath.Glob(r.spool() + "/*.jsonl")
	return paths
}

func (b *box) diagnosis() diagnose.Diagnosis { return diagnose.Container(b.records(b.recordFile())[0]) }

func wantFile(t *testing.T, path string, uid int, mode os.FileMode) {
	t.Helper()
	info, err := os.Stat(path)
	testenv.Must(t, err)
	if got := int(info.Sys().(*syscall.Stat_t).Uid); got != uid || info.Mode() != mode {
		t.Errorf("%s has uid %d and mode %v, want %d and %v", path, got, info.Mode(), uid, mode)
	}
}

// sparkBox runs testdata/jvm under the name of Spark's executor, with the files that Spark gives one.
func (r *rig) sparkBox(classes, settings, javaArguments string) *box {
	return r.box(
		fmt.Sprintf(`mkdir conf && ln -s $PWD/conf __spark_conf__ && printf %%s '%s' >conf/__spark_conf__.properties
exec 9>spark-core_2.11-2.2.3.jar
PASSWORD=hunter2 %s -cp %s %s org.apache.spark.executor.CoarseGrainedExecutorBackend`, settings, workload.Java(r.t, 17),
			classes, javaArguments))
}

func TestAKillIsDiagnosedAndKeepsNoSecret(t *testing.T) {
	r := newRig(t)
	const settings = "spark.app.name=nightly\\: " +
		"<b>\nspark.executor.memory=32m\nspark.ssl.keyPassword=hunter2\nspark.executor.cores=hunter2\n"
	b := r.sparkBox(workload.JavaClasses(t), settings,
		"-Xmx32m -XX:MaxDirectMemorySize=1g -Dpassword=hunter2 Jobs --password=hunter2 sleep=500 direct=600").resize(
		128 * testenv.Scale)
	b.launch().want(104)
	_, text, _ := strings.Cut(b.verdict(), "\n\n")
	testenv.Contains(t, text, "physical memory used", "outside the Java heap", "lower bound",
		"--conf spark.yarn.executor.memoryOverhead=")
	testenv.Contains(t, b.log(), "--conf spark.yarn.executor.memoryOverhead=")
	if len(text) >= 1000 {
		t.Errorf("%d characters of diagnostics", len(text))
	}
	for _, path := range append(r.spooled(), b.recordFile()) {
		if got := r.records(path)[0]; strings.Contains(r.read(path), "hunter2") || got.Job.Name != "nightly: <b>" ||
			got.Job.Settings["spark.executor.memory"] != "32m" {
			t.Errorf("%s:\n%s", path, r.read(path))
		}
	}
	wantFile(t, b.recordFile(), jobUID, 0o640)
}

func TestTheLogWarnsOnce(t *testing.T) {
	r := newRig(t)
	b := r.box(fmt.Sprintf("%s -cp %s -Xmx1g Jobs sleep=2000", workload.Java(t, 17), workload.JavaClasses(t))).resize(
		512 * testenv.Scale)
	b.launch().want(0)
	near := r.box("$workload -hold 1s hold 470; sleep 0.5; $workload -hold 1s hold 470")
	near.launch().want(0)
	for log, phrase := range map[string]string{b.log(): "the heap cannot fit", near.log(): "near the limit"} {
		if strings.Count(log, phrase) != 1 {
			t.Errorf("want %q once in:\n%s", phrase, log)
		}
	}
}

func TestALogNamesTheErrorThatCountersCannot(t *testing.T) {
	r := newRig(t)
	b := r.box(fmt.Sprintf(
		`%s -cp %s -Xmx32m -XX:-UsePerfData Jobs sleep=500 garbage=99 2>%s/$(basename ${PWD%%/*})/${PWD##*/}/stderr`,
		workload.Java(t, 17), workload.JavaClasses(t), r.logs[1])).resize(256 * testenv.Scale)
	b.launch().want(1)
	testenv.Contains(t, b.verdict(), "outcome=failed", "The Java heap ran out", "-Xmx288m")
}

func TestAGangHasOneCulpritAndOneSize(t *testing.T) {
	r := newRig(t)
	gone := testenv.SharedDir(t) + "/gone"
	culprit := r.box(waitForTest + "$workload hold 800")
	follower := r.box("touch up; until [ -e " + gone + " ]; do sleep 0.05; done; exit 1")
	waiter := r.box("touch up; $workload -hold 10m hold 300")
	calls := []*call{culprit.running(), follower.running(), waiter.running()}
	culprit.proceed()
	calls[0].want(104)
	r.write(0, 0o644, gone, "")
	calls[1].want(1)
	time.Sleep(6 * time.Second) // long enough to count as waiting
	// It must also have been idle for most of its life, which takes longer after a slow start.
	testenv.Eventually(t, "the record shows the waiting worker as idle", func() (idle bool) {
		text, _ := os.ReadFile(waiter.recordFile())
		_ = record.Read(strings.NewReader(string(text)), func(r *record.Record, _ error) {
			idle = diagnose.Container(r).IdleSince != nil
		})
		return idle
	})
	waiter.signal(15).want(0)
	calls[2].want(exitTerminated)

	all := []diagnose.Diagnosis{waiter.diagnosis(), follower.diagnosis(), culprit.diagnosis()}
	app := diagnose.ByApplication([]*diagnose.Diagnosis{&all[0], &all[1], &all[2]}, nil)[0]
	if app.First != culprit.id || !slices.Equal(app.Followers, []string{follower.id}) ||
		!slices.Equal(app.Waiting, []string{waiter.id}) ||
		len(app.Advice) != 1 || app.Advice[0] != all[2].Advice[0] {
		t.Errorf("%+v", app)
	}
}

func TestTheSpoolHasTheSupervisorsOwnCopy(t *testing.T) {
	const archiver = 2
	r := newRig(t)
	r.mkdir(archiver, 0o700, r.spool())
	b := r.box(fmt.Sprintf(`echo '{"end":{"outcome":"killed_memory"}}' >>%s/*/${PWD##*/}/%s; exit 3`, r.logs[0],
		record.FileName))
	b.launch().want(3)
	testenv.Contains(t, r.read(b.recordFile()), "killed_memory")
	if paths := r.spooled(); len(paths) != 1 || strings.Contains(r.read(paths[0]), "killed_memory") ||
		r.records(paths...)[0].End.ExitCode != 3 {
		t.Fatalf("the spool has %v", paths)
	}
	wantFile(t, r.spooled()[0], archiver, 0o600)
}

func TestASpoolThatOthersCanRedirectIsNotUsed(t *testing.T) {
	r := newRig(t)
	victim := r.root + "/victim"
	r.mkdir(0, 0o755, victim)
	testenv.Must(t, os.Symlink(victim, r.locals[0]+"/spool")) // the NodeManager's user can change this link
	testenv.Must(t, os.Symlink(r.locals[0]+"/spool", r.spool()))
	b := r.box("true")
	b.launch().want(0)
	testenv.Contains(t, b.log(), "spool.dir", "belongs to uid 1")
	if written, _ := os.ReadDir(victim); len(written) > 0 {
		t.Errorf("root wrote %v", written)
	}
}

func TestTheJobsFilesAreReadWithItsRights(t *testing.T) {
	r := newRig(t)
	secret := r.root + "/secret"
	r.write(0, 0o600, secret, "spark.app.name=hunter2\njava.lang.OutOfMemoryError: Java heap space\n")
	b := r.box(fmt.Sprintf(`mkdir __spark_conf__; ln -s %[1]s __spark_conf__/__spark_conf__.properties
logs=$(echo %[2]s/*/${PWD##*/}); ln -s %[1]s $logs/stderr; mkfifo $logs/stdout
%[3]s -cp %[4]s -Xmx32m Jobs org.apache.spark.executor.CoarseGrainedExecutorBackend sleep=1000 throw`,
		secret, r.logs[0], workload.Java(t, 17), workload.JavaClasses(t))).resize(256 * testenv.Scale)
	b.launch().want(1)
	if got := r.records(b.recordFile())[0]; got.Job.Framework != framework.Spark || got.Job.Name == "hunter2" ||
		got.End.Errors != nil {
		t.Errorf("%+v, errors %v", got.Job, got.End.Errors)
	}
}

func TestARelaunchAddsARecord(t *testing.T) {
	b := newRig(t).box("[ -e again ] || { touch again; exit 3; }")
	b.launch().want(3)
	for _, name := range []string{scriptName, "container_tokens"} { // as the NodeManager does
		testenv.Must(t, os.Remove(b.work+"/"+name))
	}
	b.launch().want(0)
	if runs := b.records(b.recordFile()); len(runs) != 2 || runs[0].End.Outcome != record.Failed ||
		runs[1].End.Outcome != record.Succeeded {
		t.Error(b.read(b.recordFile()))
	}
}
