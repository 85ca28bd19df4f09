package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"yarnshim/internal/archive"
	"yarnshim/internal/archive/spool"
	"yarnshim/internal/executor/spoolwriter"
	"yarnshim/internal/text/printable"
)

// archiver is one run of the command.
type archiver struct {
	spool, to string
	keepDays  uint64
	options   archive.Options
	status    int
}

func archiveCommand() *cobra.Command {
	r := &archiver{spool: spoolwriter.DefaultDir, to: archive.DefaultDir}
	r.options.Timeout = archive.DefaultTimeout
	cmd := &cobra.Command{
		Use:   "archive [--spool DIR] [--to URL] [options]",
		Short: "move finished records to HDFS or a folder",
		Long: `Moves finished records from the spool to the archive, and exits. A record leaves the spool only once it
is stored, and none is stored twice, so it is always safe to run again.

Hadoop's settings come from HADOOP_CONF_DIR, else HADOOP_HOME, else /etc/hadoop/conf.

Exit status: 0 if the spool was emptied; 1 after a failure, or if a file was damaged or unfinished;
2 for a wrong call.`,
		Example: "  yarnshim archive --to hdfs:///yarnshim --keep-days 90",
		Args:    r.checkArgs,
		RunE:    withStatus(func([]string) (int, error) { r.run(); return r.status, nil }),
	}
	f := flagsOf(cmd)
	f.String(&r.spool, "spool DIR", "the folder of records named *.jsonl; default /var/spool/yarnshim")
	f.String(&r.to, "to URL", "hdfs://NAMENODE/PATH, hdfs:///PATH or a folder; default /var/lib/yarnshim/archive")
	f.Func(parseInto(&r.keepDays, parseDays), "keep-days N",
		"remove every node's days that ended more than N days ago; default 0, never")
	f.String(&r.options.Keytab, "keytab FILE", "log in to Kerberos with this, and not with the ticket cache")
	f.String(&r.options.Principal, "principal NAME",
		"whose key to use, where _HOST is this host; default the keytab's first")
	f.Func(parseInto(&r.options.Timeout, parseTimeout), "timeout TIME",
		"how long to wait for one answer from HDFS, or for another archiver; default 20s")
	return cmd
}

func parseDays(text string) (uint64, error) {
	days, err := strconv.ParseUint(text, 10, 16)
	if err != nil {
		return 0, errors.New("write a whole number of days up to 65535, such as 90")
	}
	return days, nil
}

func (r *archiver) checkArgs(_ *cobra.Command, operands []string) error {
	switch info, err := os.Stat(r.spool); {
	case len(operands) > 0:
		return fmt.Errorf("%q was not expected; name the folders with --spool and --to", operands[0])
	case r.options.Principal != "" && r.options.Keytab == "":
		return errors.New("--principal needs --keytab")
	case err != nil:
		return fmt.Errorf("the spool %s: %w", r.spool, errors.Unwrap(err))
	case !info.IsDir():
		return fmt.Errorf("the spool %s is not a folder; copy records into one, and name that", r.spool)
	}
	return archive.CheckLocation(r.to)
}

// reportError prints an error, if there is one, and makes the exit status 1.
func (r *archiver) reportError(err error) {
	if err != nil {
		commandLog("yarnshim archive").Error(err.Error())
		r.status = 1
	}
}

func (r *archiver) run() {
	lock, err := spool.Lock(r.spool, r.options.Timeout)
	if err != nil {
		r.reportError(err)
		return
	}
	defer lock.Close()
	drops, err := spool.Dropped(r.spool)
	r.reportError(err)
	if len(drops) > 0 {
		fmt.Printf("The spool has dropped %s for want of room, the last on %s.\n",
			withCount(drops.Total(), "record"), printable.Line(drops[len(drops)-1].Day))
	}
	a, err := archive.Create(r.to, r.options)
	r.reportError(err)
	if err == nil {
		r.upload(a, drops)
		a.Close()
	}
	r.reportError(spool.Recount(r.spool))
	if files, _ := spool.Files(r.spool); r.status != 0 && len(files) > 0 {
		fmt.Printf("Left %s in %s.\n", withCount(int64(len(files)), "file"), r.spool)
	}
}

// upload expires first, so that a full archive makes room for itself, and again for the old records that it added.
func (r *archiver) upload(a *archive.Archive, drops spool.Drops) {
	var since time.Time
	if r.keepDays > 0 {
		since = time.Now().UTC().AddDate(0, 0, -int(r.keepDays))
	}
	r.expire(a, since)
	moved, err := a.Drain(r.spool, func(file string, err error) { r.reportError(fmt.Errorf("%s: %w", file, err)) })
	if err == nil || moved.Added > 0 {
		fmt.Printf("Archived %s in %s.\n", withCount(int64(moved.Added), "record"), r.to)
	}
	if err != nil {
		r.reportError(err)
		return
	}
	r.reportError(spool.NoteArchived(r.spool))
	if moved.Known > 0 {
		fmt.Printf("It already had %s.\n", withCount(int64(moved.Known), "other"))
	}
	if moved.Added > 0 {
		r.expire(a, since)
	}
	node, errNode := os.Hostname()
	dir, errDir := filepath.Abs(r.spool)
	if err := cmp.Or(errNode, errDir); err != nil {
		r.reportError(err)
		return
	}
	r.reportError(a.NoteDrops(node, dir, drops, since))
}

func (r *archiver) expire(a *archive.Archive, since time.Time) {
	if since.IsZero() {
		return
	}
	days, err := a.Expire(since)
	r.reportError(err)
	if days > 0 {
		fmt.Printf("Removed %s before %s.\n", withCount(int64(days), "day"), since.Format(time.DateOnly))
	}
}

// withCount gives "1 day" or "2 days".
func withCount(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
