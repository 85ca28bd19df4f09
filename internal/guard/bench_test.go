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

// timeToStop runs a job that prints its size as it grows. It returns the milliseconds from the last report
// within the limit until the guard had killed the job and exited, which overstates the time to the stop.
func timeToStop(b *testing.B, job string) float64 {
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
	return float64(time.Now().UnixNano()-within) / 1e6
}

func BenchmarkTimeToStop(b *testing.B) {
	for name, job := range map[string]func() string{
		"steady 100 MiB a second": func() string { return fmt.Sprintf("grow %d 0 100", 400+rand.IntN(20)) },
		"burst after 10 s quiet":  func() string { return fmt.Sprintf("grow 505 %d 1000", 10000+rand.IntN(400)) },
	} {
		b.Run(name, func(b *testing.B) {
			var samples []float64
			for range 15 * b.N {
				samples = append(samples, timeToStop(b, job()))
			}
			b.ReportMetric(median(samples), "median-ms")
			b.ReportMetric(slices.Max(samples), "worst-ms")
			b.ReportMetric(0, "ns/op")
		})
	}
}

// BenchmarkRereadMappedFile reads a file of twice the limit 100 times, with and without the guard in turn.
func BenchmarkRereadMappedFile(b *testing.B) {
	var ratios []float64
	for i := range 10*b.N - 1 {
		var took [2]float64
		for turn := range 2 {
			side := (i + turn) % 2
			cmd := guarded{job: "reread 1024 100", full: true}.command(b)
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
