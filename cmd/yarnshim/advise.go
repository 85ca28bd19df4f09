package main

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"yarnshim/internal/archive"
	"yarnshim/internal/diagnose"
	"yarnshim/internal/report"
)

type adviseOptions struct {
	report.JobQuery
	properties, json bool
}

func adviseCommand() *cobra.Command {
	o := &adviseOptions{JobQuery: report.JobQuery{Runs: 10, Timeout: 5 * time.Second, Stdin: os.Stdin}}
	cmd := &cobra.Command{
		Use:   "advise --job NAME [options] SOURCE...",
		Short: "print a recurring job's memory settings, for its next run",
		Long: `Prints the memory settings for a job's next run, as arguments for its framework's command line. It takes
the heaviest recent run, follows a rising trend, and gives more after a run that ran out of memory.

A SOURCE is an archive (hdfs://... or a folder), a spool, a folder of logs, a record, or the output of
"yarn logs" (a file, or "-"). Of an archive that you may not read, it reads your own copy in users/NAME.

With too little history, or a source out of reach, it prints nothing and says why on standard error.

Exit status: 0, with or without advice; 2 for a wrong call, or if the output cannot be written.`,
		Example: "  spark-submit $(yarnshim advise --job nightly-etl hdfs:///yarnshim) etl.py",
		Args:    o.checkArgs,
		RunE:    withStatus(o.run),
	}
	f := flagsOf(cmd)
	f.String(&o.Job, "job NAME", "the application's name, with any date or run number")
	f.String(&o.User, "user NAME", "who submits it; default $HADOOP_USER_NAME, or else you")
	addGroupingFlags(f, &o.Names)
	f.Int(&o.Runs, "runs N", "how many of the latest runs count; default 10")
	f.Func(func(text string) (err error) { o.Since, _, err = report.ParseTime(text, time.Now()); return err },
		"since TIME", "only containers that ended then or later: an age (7d), a date or a time")
	f.Func(parseInto(&o.Timeout, parseTimeout), "timeout TIME", "give up after this long; default 5s")
	f.Bool(&o.properties, "properties", "print key=value lines")
	f.Bool(&o.json, "json", `print {"advice": [{"setting", "value", "why"}]}`)
	return cmd
}

func (o *adviseOptions) checkArgs(_ *cobra.Command, operands []string) error {
	const maxRuns = 1000
	switch {
	case o.Job == "":
		return errors.New("name the job with --job")
	case len(operands) == 0:
		return errors.New("nothing to read; give an archive, a spool or a log folder")
	case o.Runs < diagnose.MinRuns || o.Runs > maxRuns:
		return fmt.Errorf("--runs must be from %d to %d", diagnose.MinRuns, maxRuns)
	case o.properties && o.json:
		return errors.New("give only one of --properties and --json")
	}
	return nil
}

func (o *adviseOptions) run(sources []string) (status int, err error) {
	log := commandLog("yarnshim advise")
	if o.User == "" {
		if o.User, err = archive.UserName(); err != nil {
			log.Warn("no advice: " + err.Error() + ", or give --user")
			return 0, nil //nolint:nilerr // a lack of advice must not stop the submission
		}
	}
	format := report.Arguments
	if o.json {
		format = report.JSON
	} else if o.properties {
		format = report.Properties
	}
	o.Sources = sources
	settings, notes := report.Advise(o.JobQuery, format)
	for _, note := range notes {
		log.Warn(note)
	}
	return printResult(settings, nil)
}
