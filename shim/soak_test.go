//go:build soak

package shim

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"yarnshim/internal/testenv"
)

// TestSoak runs 5,000 containers, 50 at a time, with every call that a NodeManager makes for each.
// A tenth are killed at a random moment: by YARN, for memory, from outside, or with their supervisor.
func TestSoak(t *testing.T) {
	const total, atOnce = 5000, 50
	r := newRig(t)
	r.call("--checksetup").want(0)
	descriptors := func() int { open, _ := os.ReadDir("/proc/self/fd"); return len(open) }
	filesOpen := func() int { n, _ := strconv.Atoi(strings.Fields(r.read("/proc/sys/fs/file-nr"))[0]); return n }
	ours, machines := descriptors(), filesOpen()

	var next atomic.Int32
	var workers sync.WaitGroup
	var counting sync.Mutex
	counts := map[string]int{}
	for range atOnce {
		workers.Go(func() {
			for n := next.Add(1); n <= total; n = next.Add(1) {
				kind := soakOne(r, int(n))
				counting.Lock()
				counts[kind]++
				counting.Unlock()
			}
		})
	}
	workers.Wait()

	t.Logf("containers: %v; open files on the machine: %d before, %d after", counts, machines, filesOpen())
	if left := r.stateLeft(); len(left) > 0 {
		t.Errorf("state.dir holds %v", left)
	}
	place := ownPlace(t, "x")
	for _, site := range []string{place.Memory.Path(), place.Freezer.Path()} {
		if left, _ := filepath.Glob(fmt.Sprintf("%s/container_e01_%d_*", path.Dir(site), os.Getpid())); left != nil {
			t.Errorf("cgroups are left: %v", left)
		}
	}
	links, _ := filepath.Glob("/proc/[0-9]*/[ce][wx][de]")
	for _, link := range links {
		if target, _ := os.Readlink(link); strings.HasPrefix(target, r.root) {
			t.Errorf("a process is left: %s is %s", link, target)
		}
	}
	if descriptors() > ours+2 { // the runtime's poller may have started since
		t.Errorf("%d of the pipes to the executor are still held", descriptors()-ours)
	}
}

func soakOne(r *rig, n int) (kind string) {
	random := rand.New(rand.NewPCG(uint64(n), 0))
	own := []int{0, 0, 7, 104}[random.IntN(4)]
	kind, script, want := "ended by itself", fmt.Sprint("setsid sleep 600 & exit ", own), own
	if n%10 == 0 {
		kind = []string{"stopped by YARN", "killed for memory", "killed from outside", "supervisor killed"}[n/10%4]
		script, want = "setsid sleep 600 & sleep 600", exitKilled
	}
	moment := time.Duration(random.IntN(1500)) * time.Millisecond
	if kind == "killed for memory" {
		script, want = fmt.Sprintf("sleep %f; $workload -hold 10m hold 192", moment.Seconds()), 104
	}
	b := r.box(script).resize(128)
	c := b.launch()
	switch kind {
	case "stopped by YARN":
		b.pid()
		time.Sleep(moment)
		want = exitTerminated
		b.signal(15).want(0)
	case "killed from outside":
		pid := b.pid()
		time.Sleep(moment)
		testenv.Must(r.t, syscall.Kill(pid, syscall.SIGKILL))
	case "supervisor killed":
		time.Sleep(moment)
		testenv.Must(r.t, c.cmd.Process.Kill())
	}
	if c.wait(); c.status != want || strings.Contains(b.verdict(), "killed_memory") != (kind == "killed for memory") {
		r.t.Errorf("%s, %s: status %d, want %d\n%s%s", b.id, kind, c.status, want, &c.stderr, b.verdict())
	}
	b.cleanUp()
	return kind
}

// cleanUp does what the NodeManager does after a container's end.
func (b *box) cleanUp() {
	if pid := b.read(b.pidFile()); pid != "" {
		first := b.as("2", pid, "15").status
		testenv.Must(b.t, os.Remove(b.pidFile()))
		for _, status := range []int{first, b.as("2", pid, "9").status} {
			if !slices.Contains([]int{0, exitNoSuchProcess}, status) {
				b.t.Errorf("%s: a signal gave %d", b.id, status)
			}
		}
	}
	b.as(append([]string{"3", strings.TrimPrefix(b.work, b.locals[0])}, b.locals...)...).want(0)
	testenv.Must(b.t, os.RemoveAll(b.private))
}
