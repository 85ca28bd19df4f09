package guard

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"yarnshim/internal/testenv"
	"yarnshim/internal/workload"
)

func median(samples []float64) float64 {
	slices.Sort(samples)
	return samples[len(samples)/2]
}

// timeToStop runs a job that reports its size after each MiB. Both times are in milliseconds from its last
// report within the limit: to when a report was due and never came, and to when the guard had exited.
func timeToStop(b *testing.B, startMiB, quietMillis, rate int) (stopped, gone float64) {
	job := fmt.Sprint("grow ", startMiB, quietMillis, rate)
	cmd := guarded{job: job, dies: true, full: true}.command(b)
	out, err := cmd.StdoutPipe()
	testenv.Must(b, err)
	testenv.Must(b, cmd.Start())
	var within, last int64
	for lines := bufio.NewScanner(out); lines.Scan(); {
		var held int64
		_, err := fmt.Sscan(lines.Text(), &last, &held)
		if testenv.Must(b, err); held <= workload.LimitMiB<<20 {
			within = last
		}
	}
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != MemoryKill || within == 0 {
		b.Fatalf("ended with %v", cmd.ProcessState)
	}
	return float64(last-within)/1e6 + 1000/float64(rate), float64(time.Now().UnixNano()-within) / 1e6
}

func BenchmarkTimeToStop(b *testing.B) {
	for name, c := range map[string]struct{ startMiB, quietMillis, rate int }{
		"steady 100 MiB a second": {400, 0, 100},
		"burst after 10 s quiet":  {505, 10000, 1000},
	} {
		b.Run(name, func(b *testing.B) {
			stopped, gone := make([]float64, 11*b.N), make([]float64, 11*b.N)
			for i := range stopped { // the random part keeps the job out of step with the guard
				stopped[i], gone[i] = timeToStop(b, c.startMiB, c.quietMillis+rand.IntN(400), c.rate)
			}
			b.ReportMetric(median(stopped), "median-ms")
			b.ReportMetric(slices.Max(stopped), "worst-ms")
			b.ReportMetric(median(gone), "median-ms-to-exit")
			b.ReportMetric(0, "ns/op")
		})
	}
}

// BenchmarkRereadMappedFile reads a file of twice the limit 40 times, with and without the guard in turn.
func BenchmarkRereadMappedFile(b *testing.B) {
	var ratios []float64
	for i := range 11 * b.N {
		var took [2]float64
		for turn := range 2 {
			side := (i + turn) % 2
			cmd := guarded{job: "reread 1024 40", full: true}.command(b)
			if side == 0 {
				args := cmd.Args[slices.Index(cmd.Args, "--")+1:]
				cmd = exec.Command(args[0], args[1:]...)
			}
			out, err := cmd.Output()
			testenv.Must(b, err)
			took[side], err = strconv.ParseFloat(strings.TrimSpace(string(out)), 64)
			testenv.Must(b, err)
		}
		ratios = append(ratios, took[1]/took[0])
	}
	b.ReportMetric(median(ratios), "median-ratio")
	b.ReportMetric(slices.Min(ratios), "least-ratio")
	b.ReportMetric(slices.Max(ratios), "greatest-ratio")
	b.ReportMetric(0, "ns/op")
}
