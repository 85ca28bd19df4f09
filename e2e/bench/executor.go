package main

import (
	"context"
	"fmt"
	"os/exec"
	"strconv"
	"strings"
)

// The rows here need no NodeManager. They come from the executor's own benchmarks, which call it as one would.

func sizeRow() row {
	return executorRow("size", "NineHours", 1, func(of func(string) series) []line {
		return []line{{
			measure: "Pss_Anon of all of yarnshim's processes for one container, in a simulated ninth hour, with " +
				"128 cores reported", unit: "MiB",
			yarnshim: of("MiB"), target: memoryTarget(),
		}}
	})
}

func callsRow() row {
	return executorRow("calls", "Calls", 1, func(of func(string) series) (lines []line) {
		for _, others := range []string{"1", "100"} {
			lines = append(lines, line{
				measure:  "Launching a container that runs `true` beside " + others + " more, against the bare script",
				unit:     "ms",
				baseline: of(others + "/bare-ms"), yarnshim: of(others + "/launch-ms"),
				target: addedAtMost(15, "at most 15 ms added"),
			}, line{
				measure: "- the kernel's wait to move a process into a cgroup", unit: "ms",
				yarnshim: of(others + "/move-ms"),
			}, line{
				measure: "A `signal 0` call there", unit: "ms", yarnshim: of(others + "/signal-ms"),
				target: medianAtMost(3, "at most 3 ms"),
			}, line{
				measure: "- starting and ending the program alone, as for `--version`", unit: "ms",
				yarnshim: of(others + "/version-ms"),
			})
		}
		return lines
	})
}

func stallRow() row {
	return executorRow("stall", "Stall", 2, func(of func(string) series) []line {
		return []line{{
			measure: "Time stalled in a job of 8 GiB that maps and unmaps in a loop, against no guard", unit: "%",
			baseline: of("bare-%"), yarnshim: of("guarded-%"), target: addedAtMost(0.5, "at most 0.5% added"),
		}, {
			measure: "- the supervisor's and the recorder's CPU time, which bounds that on any kernel", unit: "%",
			yarnshim: of("supervisor-%"), target: medianAtMost(0.5, "at most 0.5%"),
		}}
	})
}

func largeRow() row {
	return executorRow("large", "LargeContainer", 1, func(of func(string) series) []line {
		return []line{{
			measure: "The supervisor's and the recorder's CPU for 16 GiB, 50,000 mappings and 2,000 threads, against " +
				"a tenth of each", unit: "% of a core",
			baseline: of("small-cpu-%"), yarnshim: of("large-cpu-%"), target: ratioAtMost(10, "at most 10 times"),
		}, {
			measure: "- time stalled in the large job, against no guard", unit: "%",
			baseline: of("bare-%"), yarnshim: of("guarded-%"), target: addedAtMost(0.5, "at most 0.5% added"),
		}, {
			measure: "- readings of its smaps in that time", yarnshim: of("scans"),
		}}
	})
}

func executorRow(name, benchmark string, rounds int, lines func(of func(string) series) []line) row {
	return row{
		name: name, rounds: rounds, nodes: []node{noCluster},
		lines: func(r *result) []line { return lines(func(name string) series { return r.of(noCluster, name) }) },
		trial: func(ctx context.Context, t trial) error {
			cmd := exec.CommandContext(ctx, "go", "test", "-run=^$", "-bench=^Benchmark"+benchmark+"$", "-benchtime=1x",
				"-cpu=1", "-v", "./shim")
			out, err := cmd.CombinedOutput()
			if err != nil {
				return fmt.Errorf("the benchmark %s: %w\n%s", benchmark, err, out)
			}
			if !readMetrics(string(out), t.add) {
				return fmt.Errorf("the benchmark %s measured nothing\n%s", benchmark, out)
			}
			return nil
		},
	}
}

// readMetrics names each metric for its sub-benchmark and its unit. A median, a least and a greatest become three
// samples of one quantity, which has the same three again.
func readMetrics(out string, add func(name string, value float64)) (found bool) {
	for text := range strings.Lines(out) {
		fields := strings.Fields(text)
		if len(fields) < 4 || !strings.HasPrefix(text, "Benchmark") {
			continue
		}
		_, prefix, _ := strings.Cut(fields[0]+"/", "/")
		for pairs := fields[2:]; len(pairs) >= 2; pairs = pairs[2:] {
			if value, err := strconv.ParseFloat(pairs[0], 64); err == nil {
				add(prefix+strings.NewReplacer("-median", "", "-least", "", "-greatest", "").Replace(pairs[1]), value)
				found = true
			}
		}
	}
	return found
}
