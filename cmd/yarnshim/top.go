package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"yarnshim/internal/node/top"
	"yarnshim/internal/record/live"
	"yarnshim/internal/text/printable"
)

type topOptions struct {
	once, json bool
	order      top.Order
	stateDir   string
}

func topCommand() *cobra.Command {
	o := &topOptions{order: top.ByUsed}
	cmd := &cobra.Command{
		Use:   "top [options]",
		Short: "show this node's live containers",
		Long: `Shows this node's running containers: their limit, held memory, heap, page cache and growth, and how
soon that growth would reach the limit. On a terminal it redraws each second until you press q.
On a node that shares its memory it also shows the pool, the loans, the offer and the evictions.

Exit status: 0; 1 if a container could not be read; 2 for a wrong call, or no state.dir.`,
		Example: "  yarnshim top --sort time",
		Args:    noOperands,
		PreRunE: func(*cobra.Command, []string) error {
			o.stateDir = stateDir(o.stateDir)
			return live.Check(o.stateDir)
		},
		RunE: withStatus(o.run),
	}
	f := flagsOf(cmd)
	f.Bool(&o.once, "once", "print one table, as happens when the output is not a terminal")
	f.Bool(&o.json, "json", `print {"time", "containers": [...], "problems": [...], "sharing"} once`)
	f.Func(o.order.Set, "sort KEY", "used (the share of the limit; default), held, growth or time")
	f.String(&o.stateDir, "state-dir DIR", stateDirUsage)
	return cmd
}

func (o *topOptions) run([]string) (int, error) {
	read := func() top.Snapshot { return top.ReadSnapshot(o.stateDir, o.order, time.Now()) }
	if o.once || o.json || !isTerminal(os.Stdin) || !isTerminal(os.Stdout) || os.Getenv("TERM") == "dumb" {
		return printSnapshot(read(), o.json)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	return 0, top.Watch(ctx, os.Stdin, os.Stdout, read)
}

func printSnapshot(s top.Snapshot, asJSON bool) (status int, err error) {
	if asJSON {
		err = printable.WriteJSON(os.Stdout, s)
	} else {
		_, err = fmt.Println(strings.Join(s.Lines(), "\n"))
	}
	return min(len(s.Problems), 1), err
}
