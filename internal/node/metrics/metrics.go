// Package metrics gives Prometheus what a node's recorders and policy publish, with the machine's memory and the
// spool's backlog. It keeps no state, so it can be restarted at will. Every label has a fixed set of values, except
// those of the jobs that Options ask for.
package metrics

import (
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"yarnshim/internal/node/sharing/status"
	"yarnshim/internal/record/live"
	"yarnshim/internal/version"
)

// MaxJobs bounds Options.Jobs.
const MaxJobs = 100

// Options say what to read.
type Options struct {
	StateDir, SpoolDir, ProcDir string

	NeedSpool bool        // a spool that cannot be listed is a problem; only its owner and root can list one
	Jobs      int         // how many jobs get series of their own
	Problem   func(error) // called at each scrape, with nil if all was read; maybe from several goroutines
}

// Gatherer reads the node whenever it is asked.
func Gatherer(o Options) prometheus.Gatherer {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collector{o})
	return registry
}

type collector struct{ Options }

// Describe sends nothing, since which series there are depends on what can be read.
func (collector) Describe(chan<- *prometheus.Desc) {}

// Collect leaves out what it could not read: a counter that fell to zero and came back would count twice.
func (c collector) Collect(ch chan<- prometheus.Metric) {
	out := metricWriter(ch)
	out.gauge("build_info", "The release of yarnshim that gives these figures.", 1, "version", version.Version)
	stateErr, spoolErr := out.state(c.StateDir, c.Jobs), out.spool(c.SpoolDir)
	out.flag("state_readable", "1 if all of state.dir could be read, and 0 if figures are missing.", stateErr == nil)
	if !c.NeedSpool {
		spoolErr = nil
	}
	c.Problem(errors.Join(stateErr, spoolErr, out.machine(c.ProcDir)))
}

func (w metricWriter) state(dir string, jobs int) error {
	if err := live.Check(dir); err != nil {
		return err
	}
	statuses, statusErr := live.Statuses(dir)
	if statusErr == nil || len(statuses) > 0 { // or the sums would say that nothing runs
		w.running(statuses, time.Now())
		w.jobs(statuses, jobs)
	}
	totals, totalsErr := live.ReadTotals(dir)
	if totalsErr == nil {
		w.ends(totals.Ends)
		w.totals(totals)
		w.borrowerKills(totals.BorrowerKills)
	}
	policy, policyErr := status.Read(dir)
	if policyErr == nil {
		w.policy(policy)
	}
	return errors.Join(statusErr, totalsErr, policyErr, w.failedLaunches(dir))
}
