package source

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"yarnshim/internal/record"
)

// runKey tells one run of a container from its relaunch, and two uses of "yarnshim run" from each other.
type runKey struct {
	id, node string
	started  time.Time
}

// unfinished is the fullest copy so far of a record that has no end.
type unfinished[T any] struct {
	digest       T
	order, lines int
	source       string
	flaw         error
}

// run is what is remembered of each run that has been read.
type run struct {
	input int // the first that had it, from 1
	ended bool
}

// collector gives a Reader's functions each run once, however many copies of it are found.
type collector[T any] struct {
	Reader[T]
	runs  map[runKey]run
	open  map[runKey]unfinished[T]
	input int
	count int

	reasons map[[2]string]bool // given to Partial
}

func (c *collector[T]) notePartial(application, reason string) {
	if key := [2]string{application, reason}; c.Partial != nil && !c.reasons[key] {
		c.reasons[key] = true
		c.Partial(application, reason)
	}
}

func (c *collector[T]) noteSpool(dir string) {
	if c.Spool != nil {
		c.Spool(dir)
	}
}

func (c *collector[T]) add(source string, r *record.Record, flaw error) {
	key := runKey{r.Start.ID, r.Start.Node, r.Start.Time.UTC()}
	lines := len(r.Samples) + len(r.Splits) + len(r.JVMs) + len(r.Events)
	c.count++
	before := c.runs[key]
	c.runs[key] = run{cmp.Or(before.input, c.input), before.ended || r.End != nil}
	if c.runs[key].input != c.input && c.Duplicate != nil {
		c.Duplicate(c.Digest(r))
	}
	switch earlier, seen := c.open[key]; {
	case before.ended:
	case r.End != nil:
		delete(c.open, key)
		c.keep(source, c.Digest(r), flaw)
	case !seen || lines > earlier.lines:
		c.open[key] = unfinished[T]{c.Digest(r), c.count, lines, source, flaw}
	}
}

func (c *collector[T]) keep(source string, digest T, flaw error) {
	if flaw != nil {
		c.Problem(newProblem(source, flaw, false))
	}
	c.Keep(digest)
}

func (c *collector[T]) flush() {
	for _, d := range slices.SortedFunc(maps.Values(c.open), func(a, b unfinished[T]) int {
		return a.order - b.order
	}) {
		c.keep(d.source, d.digest, d.flaw)
	}
}
