package shim

import (
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"yarnshim/internal/testutil/testenv"
)

// mapAndUnmap holds some MiB in some mappings beside idle threads, and maps, fills and unmaps 256 MiB more in a loop.
// It prints the percentage of the time in which it neither ran nor waited for a CPU.
const mapAndUnmap = `import mmap, sys, threading, time
mib, mappings, threads, seconds = map(int, sys.argv[1:])
def filled(size): return mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE | mmap.MAP_POPULATE)
def asleep():
    time.thread_time()  # brings the kernel's count up to date
    return time.monotonic() - sum(map(int, open('/proc/thread-self/schedstat').read().split()[:2])) / 1e9
for _ in range(threads): threading.Thread(target=time.sleep, args=(3600,), daemon=True).start()
kept = [filled((mib << 20) // mappings) for _ in range(mappings)]
for region in kept[::2]: region.madvise(mmap.MADV_DONTDUMP)  # or the kernel merges them
assert sum(1 for _ in open('/proc/self/maps')) >= mappings
open('up', 'w').close()
start, before = time.monotonic(), asleep()
while time.monotonic() < start + seconds:
    regions = [filled(4 << 20) for _ in range(64)]
    for region in regions: region.close()
print(100 * (asleep() - before) / (time.monotonic() - start))
`

type mappingJob struct {
	mib, mappings, threads int
	loop                   time.Duration
}

func (j mappingJob) command(r *rig) string {
	r.write(0, 0o644, r.root+"/job.py", mapAndUnmap)
	return fmt.Sprint("/usr/bin/python3 ", r.root, "/job.py ", j.mib, j.mappings, j.threads, j.loop.Seconds())
}

func (j mappingJob) box(r *rig) *box {
	return r.box(j.command(r)).resize((j.mib + 2048) * testenv.Scale)
}

func (j mappingJob) reportBareStall(b *testing.B, r *rig) {
	bare := exec.Command("/bin/sh", "-c", j.command(r))
	bare.Dir = b.TempDir()
	out, err := bare.Output()
	testenv.Must(b, err)
	reportStall(b, string(out), "bare-%")
}

func reportStall(b *testing.B, output, unit string) {
	percent, err := strconv.ParseFloat(strings.TrimSpace(output), 64)
	testenv.Must(b, err)
	b.ReportMetric(percent, unit)
	b.ReportMetric(0, "ns/op")
}

// BenchmarkStall also reports the supervisor's CPU time, which bounds the stall on a kernel that locks the
// whole address space for smaps.
func BenchmarkStall(b *testing.B) {
	r, job := newRig(b), mappingJob{mib: 8192, mappings: 1, loop: 40 * time.Second}
	job.reportBareStall(b, r)
	c := job.box(r).running()
	before, _ := used(c)
	time.Sleep(job.loop - time.Second)
	after, _ := used(c)
	reportStall(b, c.want(0).stdout.String(), "guarded-%")
	b.ReportMetric(100*(after-before).Seconds()/(job.loop-time.Second).Seconds(), "supervisor-%")
}

// BenchmarkLargeContainer counts the CPU time from each container's start. The large job loops for so long that the
// recorder can afford to read its smaps meanwhile.
func BenchmarkLargeContainer(b *testing.B) {
	const loop = 4 * time.Minute
	r := newRig(b)
	r.longestJob = loop
	mappingJob{16384, 50_000, 2000, 40 * time.Second}.reportBareStall(b, r)
	boxes := map[string]*box{
		"small": mappingJob{1638, 5000, 200, 2 * loop}.box(r), "large": mappingJob{16384, 50_000, 2000, loop}.box(r),
	}
	began := time.Now()
	calls := map[string]*call{"small": boxes["small"].launch(), "large": boxes["large"].running()}
	looping := time.Since(began)
	time.Sleep(loop - 2*time.Second)
	for name, c := range calls {
		cpu, _ := used(c)
		b.ReportMetric(100*cpu.Seconds()/time.Since(began).Seconds(), name+"-cpu-%")
	}
	reportStall(b, calls["large"].want(0).stdout.String(), "guarded-%")
	boxes["small"].signal(9)
	calls["small"].want(exitKilled)
	scans := 0
	for _, split := range r.records(boxes["large"].recordFile())[0].Splits {
		if split.T.Duration() > looping {
			scans++
		}
	}
	b.ReportMetric(float64(scans), "scans")
}
