package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"yarnshim/internal/report"
	"yarnshim/internal/report/replay"
	"yarnshim/internal/text/size"
)

type reportOptions struct {
	report.Query
	top  int
	html string
	json bool

	sharing replay.Options // what is not given is 0
}

func reportCommand() *cobra.Command {
	o, now := &reportOptions{top: 10}, time.Now()
	cmd := &cobra.Command{
		Use:   "report [options] SOURCE...",
		Short: "sum up memory granted and held, by user, job and node",
		Long: `Sums up memory granted and held by user, queue, job and node: what right-sizing would free, which jobs
to fix first and how, and what enforcing would change.

A SOURCE is an archive (hdfs://... or a folder), a spool, a folder of logs, a record, or the output of
"yarn logs" (a file, or "-"). A container that is in several counts once.

--lend and --overcommit also replay each node's containers under those ratios, and give the kills that
would have been saved, the memory gained, and the evictions and lost work.

A TIME is an age (12h, 7d, 2w), a date (2026-01-31) or a time (2026-01-31T09:00), by default in UTC.

Exit status: 0; 1 if the totals are partial; 2 for a wrong call, if a source cannot be opened or
nothing in them could be read, or if the output cannot be written.`,
		Example: `  yarnshim report --since 7d --html week.html hdfs:///yarnshim
  yarnshim report --since 7d --lend 1.5 --overcommit 1.3 hdfs:///yarnshim`,
		Args: o.checkArgs,
		RunE: withStatus(o.run),
	}
	f := flagsOf(cmd)
	f.Func(func(text string) (err error) { o.Range.From, _, err = report.ParseTime(text, now); return err },
		"since TIME", "only containers that ended then or later")
	f.Func(func(text string) (err error) { _, o.Range.To, err = report.ParseTime(text, now); return err },
		"until TIME", "only containers that ended before then; a date includes that day")
	f.String(&o.User, "user NAME", "only this submitter's")
	f.String(&o.Queue, "queue NAME", "only jobs that asked for this queue")
	addGroupingFlags(f, &o.Names)
	f.Func(parseInto(&o.sharing.LendRatio, parseRatio), "lend RATIO", "replay with this lend.ratio")
	f.Func(parseInto(&o.sharing.OvercommitRatio, parseRatio), "overcommit RATIO", "replay with this overcommit.ratio")
	f.Func(parseInto(&o.sharing.After, parseAfter), "overcommit-after DURATION",
		"replay with this overcommit.after; default 5m")
	f.Func(parseInto(&o.sharing.NodeBytes, size.Parse), "node-memory SIZE",
		"replay with this size for a node whose records give none")
	f.Int(&o.top, "top N", "rows in each table; default 10, and 0 for all")
	f.String(&o.html, "html FILE", "also write a page, which needs no network")
	f.Bool(&o.json, "json", "print every figure and every row as JSON")
	return cmd
}

func addGroupingFlags(f flags, names *report.Grouping) {
	f.Func(names.Add, "group PATTERN", "take the names that match, such as 'load-*', for one job; may be repeated")
	f.Bool(&names.Exact, "exact-names", "keep names apart that differ only by a date or a run number")
}

func parseRatio(text string) (float64, error) {
	if ratio, err := strconv.ParseFloat(text, 64); err == nil && ratio >= 1 && ratio <= 1000 {
		return ratio, nil
	}
	return 0, errors.New("write a number from 1 to 1000, such as 1.5")
}

func parseAfter(text string) (time.Duration, error) {
	if after, err := time.ParseDuration(text); err == nil && after >= time.Millisecond && after <= 24*time.Hour {
		return after, nil
	}
	return 0, errors.New("write a time from 1ms to 24h, such as 5m")
}

func (o *reportOptions) replays() bool {
	return o.sharing.LendRatio != 0 || o.sharing.OvercommitRatio != 0
}

func (o *reportOptions) run(sources []string) (int, error) {
	if s := o.sharing; o.replays() {
		s.LendRatio, s.OvercommitRatio = max(s.LendRatio, 1), max(s.OvercommitRatio, 1)
		s.After = cmp.Or(s.After, 5*time.Minute)
		o.Replay = &s
	}
	progress := report.NewProgressPrinter(os.Stderr, isTerminal(os.Stderr), time.Now)
	o.Sources, o.Stdin, o.Progress = sources, os.Stdin, progress.Show
	o.NodeSpool = spoolDir()
	r, err := report.Read(o.Query)
	progress.Clear()
	if err != nil {
		return 0, err
	}
	err = o.write(r)
	switch {
	case r.Skipped > 0 && r.Containers == 0:
		return exitUsage, err
	case r.Partial:
		return 1, err
	}
	return 0, err
}

func (o *reportOptions) checkArgs(_ *cobra.Command, operands []string) error {
	switch {
	case len(operands) == 0:
		return errors.New("nothing to read; give an archive, a spool or a log folder")
	case !o.replays() && o.sharing != replay.Options{}:
		return errors.New("--overcommit-after and --node-memory need --lend or --overcommit")
	case o.top < 0:
		return errors.New("--top must be 0 or more")
	case !o.Range.To.IsZero() && !o.Range.From.Before(o.Range.To):
		return errors.New("--since must be earlier than --until")
	}
	return checkPagePath(o.html, "week.html")
}

func (o *reportOptions) write(r *report.Report) (err error) {
	if o.json {
		for _, line := range r.Gaps() {
			fmt.Fprintln(os.Stderr, line)
		}
		err = r.WriteJSON(os.Stdout)
	} else {
		_, err = fmt.Print(r.Text(o.top))
	}
	if err != nil || o.html == "" {
		return err
	}
	return savePage(o.html, r.Page(o.top))
}
