// Command bench measures yarnshim beside Hadoop's own ways of enforcing memory, on real NodeManagers, and prints a
// Markdown table. It fails if a row cannot be measured, but not if a target is missed. Run it from the module's root,
// as root, on a quiet machine. docs/performance.md gives the method of each row.
//
//	bench [-rows NAME,...] [-rounds N]
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"
)

// allRows are in the table's order.
func allRows() []row {
	return []row{
		monitorRow(),
		stopRow(),
		sizeRow(),
		callsRow(),
		sparkRow(),
		recordingRow(),
		stallRow(),
		largeRow(),
		rereadRow(),
		rereadLazyRow(),
		smallestRow(),
		verdictsRow(),
	}
}

func main() {
	names := flag.String("rows", strings.Join(namesOf(allRows()), ","), "the rows to measure")
	rounds := flag.Int("rounds", 0, "how often to measure each side of a row; 0 leaves that to the row")
	flag.Parse()
	rows, err := choose(allRows(), strings.Split(*names, ","), *rounds)
	if err == nil && flag.NArg() > 0 {
		err = fmt.Errorf("unexpected argument %q", flag.Arg(0))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	b := newBench(rows, time.Now())
	err = b.run(ctx)
	stop()
	printTable(os.Stdout, b.results)
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func namesOf(rows []row) (names []string) {
	for _, r := range rows {
		names = append(names, r.name)
	}
	return names
}

func choose(rows []row, names []string, rounds int) (chosen []row, err error) {
	if rounds < 0 {
		return nil, fmt.Errorf("%d is no number of rounds", rounds)
	}
	for _, name := range names {
		if known := namesOf(rows); !slices.Contains(known, name) {
			return nil, fmt.Errorf("no row %q: the rows are %s", name, strings.Join(known, ", "))
		}
	}
	for _, r := range rows {
		if rounds > 0 {
			r.rounds = rounds
		}
		if slices.Contains(names, r.name) {
			chosen = append(chosen, r)
		}
	}
	return chosen, nil
}
