package shim

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"yarnshim/cgroup"
	"yarnshim/internal/executor/messages"
	"yarnshim/internal/executor/state"
	"yarnshim/internal/testutil/testenv"
	"yarnshim/internal/testutil/workload"
)

// spread reports samples as the three metrics that "make bench" reads.
func spread(b *testing.B, name string, samples []float64) {
	slices.Sort(samples)
	b.ReportMetric(samples[len(samples)/2], name+"-median")
	b.ReportMetric(samples[0], name+"-least")
	b.ReportMetric(samples[len(samples)-1], name+"-greatest")
	b.ReportMetric(0, "ns/op")
}

func millis(work func()) float64 {
	start := time.Now()
	work()
	return time.Since(start).Seconds() * 1000
}

// ownProcesses lists a launch's supervisor and its recorder.
func (c *call) ownProcesses() []int {
	pids, err := proc().Descendants(c.cmd.Process.Pid)
	testenv.Must(c.t, err)
	pids = slices.DeleteFunc(pids, func(pid int) bool {
		program, _ := os.Readlink(fmt.Sprintf("/proc/%d/exe", pid))
		return filepath.Base(program) != messages.RecorderName
	})
	if len(pids) != 1 {
		c.t.Fatalf("it has the recorders %v", pids)
	}
	return append(pids, c.cmd.Process.Pid)
}

// used adds up the time on a CPU, and the wake-ups, of every thread of some launches' own processes.
func used(calls ...*call) (cpu time.Duration, wakes int) {
	for _, c := range calls {
		var files []string
		for _, pid := range c.ownProcesses() {
			threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
			files = append(files, threads...)
		}
		for _, file := range files {
			var ran, waited, times int
			text, _ := os.ReadFile(file)
			_, err := fmt.Sscan(string(text), &ran, &waited, &times)
			testenv.Must(c.t, err)
			cpu, wakes = cpu+time.Duration(ran), wakes+times
		}
	}
	return cpu, wakes
}

func (c *call) anonMiB() (mib float64) {
	for _, pid := range c.ownProcesses() {
		text, err := os.ReadFile(fmt.Sprintf("/proc/%d/smaps_rollup", pid))
		testenv.Must(c.t, err)
		_, rest, _ := strings.Cut(string(text), "Pss_Anon:")
		var kib float64
		_, err = fmt.Sscan(rest, &kib)
		testenv.Must(c.t, err)
		mib += kib / 1024
	}
	return mib
}

// crowd starts steady containers of three processes and 512 MiB, and stops them when the benchmark ends.
func (r *rig) crowd(n int) (boxes []*box, calls []*call) {
	for range n {
		b := r.box("sleep 3600 & sleep 3600 & touch up; wait").resize(512 * testenv.Scale)
		boxes, calls = append(boxes, b), append(calls, b.running())
	}
	r.t.Cleanup(func() {
		for i, b := range boxes {
			b.signal(9)
			calls[i].wait()
		}
	})
	return boxes, calls
}

// BenchmarkSteadySupervisors is for profiling: it needs no NodeManager.
func BenchmarkSteadySupervisors(b *testing.B) {
	const n, seconds = 100, 24
	_, calls := newRig(b).crowd(n)
	time.Sleep(25 * time.Second)
	cpu, wakes := used(calls...)
	time.Sleep(seconds * time.Second)
	cpuAfter, wakesAfter := used(calls...)
	b.ReportMetric(float64((cpuAfter-cpu).Microseconds())/n/seconds, "µs/s")
	b.ReportMetric(float64(wakesAfter-wakes)/n/seconds, "wakes/s")
	b.ReportMetric(calls[0].anonMiB(), "MiB")
	b.ReportMetric(0, "ns/op")
}

func (b *box) group() *cgroup.Group {
	dir, err := state.Open(b.state(), true)
	testenv.Must(b.t, err)
	entry, err := dir.Find(b.id)
	testenv.Must(b.t, err)
	defer entry.Close()
	group, err := cgroup.Open(*entry.Cgroup)
	testenv.Must(b.t, err)
	return group
}

// BenchmarkCalls times a launch of "true" in turn with the bare script, and signal 0, on an empty node and a full one.
func BenchmarkCalls(b *testing.B) {
	for _, others := range []int{1, 100} {
		b.Run(strconv.Itoa(others), func(b *testing.B) {
			r := newRig(b)
			running, _ := r.crowd(others)
			pid := running[0].pid()
			group := running[0].group()
			defer group.Close()
			time.Sleep(time.Duration(others) * 100 * time.Millisecond)
			var bare, launches, signals, versions, moves []float64
			for range 41 {
				box := r.box("true")
				bare = append(bare,
					millis(func() { testenv.Must(b, exec.Command("/bin/bash", box.private+"/script").Run()) }))
				launches = append(launches, millis(func() { box.launch().want(0) }))
				signals = append(signals, millis(func() { r.as("2", strconv.Itoa(pid), "0").want(0) }))
				versions = append(versions, millis(func() { r.call("--version").want(0) }))
				testenv.Must(b, os.RemoveAll(box.private))
				// The kernel waits less to move a process if it has just moved another.
				time.Sleep(100 * time.Millisecond)
				moves = append(moves, millis(func() { testenv.Must(b, group.Add(pid)) }))
				time.Sleep(100 * time.Millisecond)
			}
			spread(b, "bare-ms", bare)
			spread(b, "launch-ms", launches)
			spread(b, "move-ms", moves)
			spread(b, "signal-ms", signals)
			spread(b, "version-ms", versions)
		})
	}
}

// installHurried installs an executor and a recorder whose clocks run fast, and whose runtimes are told of 128 cores.
func (r *rig) installHurried(speed int) {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	testenv.Must(r.t, err)
	dir, overlay := r.t.TempDir(), map[string]string{}
	for file, change := range map[string][2]string{
		"../internal/executor/clock/speed.go": {"const speed = 1",
			fmt.Sprint("const speed = ", speed)},
		strings.TrimSpace(string(root)) + "/src/runtime/os_linux.go": {"= getCPUCount()", "= 128"},
	} {
		if !strings.Contains(r.read(file), change[0]) {
			r.t.Fatalf("%s no longer has %q", file, change[0])
		}
		overlay[file] = filepath.Join(dir, filepath.Base(file))
		r.write(0, 0o644, overlay[file], strings.Replace(r.read(file), change[0], change[1], 1))
	}
	text, err := json.Marshal(map[string]any{"Replace": overlay})
	testenv.Must(r.t, err)
	r.write(0, 0o644, dir+"/overlay.json", string(text))
	r.t.Setenv("GOFLAGS", "-overlay="+dir+"/overlay.json")
	for name, install := range map[string]func(string){"container-executor": r.install,
		messages.RecorderName: r.installRecorder} {
		program, err := testenv.Build(dir, name)
		testenv.Must(r.t, err)
		install(program)
	}
}

// BenchmarkNineHours follows a busy JVM and its child, and reads the supervisor's and the recorder's memory through the
// ninth hour.
func BenchmarkNineHours(b *testing.B) {
	const hour = 10 * time.Second
	r := newRig(b)
	r.installHurried(int(time.Hour / hour))
	steps := strings.Repeat(" garbage=20 churn=20 sleep=200", 1000)
	box := r.sparkBox(workload.JavaClasses(b), "spark.app.name=long\n", "-Xmx256m Jobs 'start=touch up; sleep 3600'"+
		steps).resize(1024 * testenv.Scale)
	c := box.running()
	time.Sleep(8 * hour)
	var samples []float64
	for range 41 {
		time.Sleep(hour / 40)
		samples = append(samples, c.anonMiB())
	}
	box.signal(9)
	c.want(exitKilled)
	if got := r.records(box.recordFile())[0]; got.End.T.Duration() < 9*time.Hour || len(got.JVMs) < 500 {
		b.Fatalf("the record covers %v, with %d readings of the JVM", got.End.T.Duration(), len(got.JVMs))
	}
	spread(b, "MiB", samples)
}
