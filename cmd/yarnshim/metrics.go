package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/signal"
	"strings"
	"sync/atomic"
	"syscall"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/spf13/cobra"

	"yarnshim/internal/node/metrics"
)

type metricsOptions struct {
	metrics.Options
	address, textfile string
}

func metricsCommand() *cobra.Command {
	o := &metricsOptions{}
	cmd := &cobra.Command{
		Use:   "metrics [options]",
		Short: "give this node's figures to Prometheus",
		Long: `Gives Prometheus this node's running containers, the totals of those that have ended or could not start,
the machine's memory, and the spool's backlog if you may list the spool.
With neither --listen nor --textfile, it prints them once.

Exit status: 0; 1 if figures are missing from what was written; 2 for a wrong call, file or address.`,
		Example: "  yarnshim metrics --listen 19104",
		Args:    cobra.MatchAll(noOperands, o.checkArgs),
		RunE:    withStatus(o.run),
	}
	f := flagsOf(cmd)
	f.Func(parseInto(&o.address, metrics.ParseAddress), "listen [HOST:]PORT",
		"serve /metrics until stopped; HOST is 127.0.0.1 unless you name another")
	f.String(&o.textfile, "textfile FILE", "replace a file for node_exporter's textfile collector, and exit")
	f.Int(&o.Jobs, "jobs N", "also give series, by user and name, to the N largest jobs; 0 (default) to 100")
	f.String(&o.StateDir, "state-dir DIR", stateDirUsage)
	f.String(&o.SpoolDir, "spool DIR",
		"default: spool.dir in container-executor.cfg if you may read it, or /var/spool/yarnshim")
	return cmd
}

func (o *metricsOptions) checkArgs(*cobra.Command, []string) error {
	switch {
	case o.address != "" && o.textfile != "":
		return errors.New("give --listen or --textfile, not both")
	case o.Jobs < 0 || o.Jobs > metrics.MaxJobs:
		return fmt.Errorf("--jobs must be from 0 to %d", metrics.MaxJobs)
	}
	return nil
}

func (o *metricsOptions) run([]string) (status int, err error) {
	o.StateDir, o.ProcDir, o.NeedSpool = stateDir(o.StateDir), "/proc", o.SpoolDir != ""
	if !o.NeedSpool {
		o.SpoolDir = spoolDir()
	}
	if o.address != "" {
		return 0, serveMetrics(o.address, o.Options)
	}
	o.Problem = func(err error) { status = printProblems(err) }
	if o.textfile != "" {
		err = prometheus.WriteToTextfile(o.textfile, metrics.Gatherer(o.Options))
	} else {
		err = metrics.Print(os.Stdout, metrics.Gatherer(o.Options))
	}
	return status, err
}

// printProblems gives each of several joined errors its line, and returns the exit status.
func printProblems(err error) int {
	if err == nil {
		return 0
	}
	for line := range strings.SplitSeq(err.Error(), "\n") {
		commandLog("yarnshim metrics").Warn(line)
	}
	return 1
}

func serveMetrics(address string, o metrics.Options) error {
	var last atomic.Value
	o.Problem = func(err error) {
		text := fmt.Sprint(err)
		previous := last.Swap(text)
		if text != previous { // not at every scrape
			printProblems(err)
		}
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	commandLog("yarnshim metrics").Info(fmt.Sprintf("serving http://%s/metrics", listener.Addr()))
	return metrics.Serve(ctx, listener, metrics.Gatherer(o))
}
