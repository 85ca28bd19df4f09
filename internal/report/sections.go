package report

import (
	"cmp"
	"maps"
	"slices"

	"yarnshim/internal/diagnose"
	"yarnshim/internal/record"
)

// section is one table, for the text and the page alike. Its cells are untrusted text.
type section struct {
	Title, Note string
	Align       string // an "l" or an "r" for each column
	Head        []string
	Rows        []row
	More        int // rows left out
}

type row struct {
	Cells   []string
	Advice  []diagnose.Advice
	Later   bool    // the advice must wait until yarnshim enforces
	Example string  // a container's id
	Share   *Totals // for a bar of held against granted
}

// withRows gives the section the first top items, or all for 0.
func withRows[T any](s section, items []T, top int, toRow func(T) row) section {
	if top > 0 && len(items) > top {
		items, s.More = items[:top], len(items)-top
	}
	for _, item := range items {
		s.Rows = append(s.Rows, toRow(item))
	}
	return s
}

// sections leaves out those with no rows.
func (r *Report) sections(top int) []section {
	return slices.DeleteFunc([]section{
		r.replayByNode(top),
		r.toShrink(top), r.shortOfMemory(top), r.borrowers(top), r.cameClose(top), r.byCause(), r.shortNodes(top),
		r.sparedFromRSS(top), r.byUser(top), r.byQueue(top), r.byJob(top), r.byNode(top), r.byOutcome(),
	}, func(s section) bool { return s.Rows == nil })
}

// jobsBy lists the jobs that have any weight, heaviest first.
func (r *Report) jobsBy(weight func(*Job) float64) []*Job {
	jobs := slices.DeleteFunc(slices.Clone(r.Jobs), func(j *Job) bool { return weight(j) == 0 })
	slices.SortStableFunc(jobs, func(a, b *Job) int { return cmp.Compare(weight(b), weight(a)) })
	return jobs
}

func (j *Job) cells(more ...string) []string {
	return append([]string{j.title(), j.User, j.role()}, more...)
}

func (r *Report) toShrink(top int) section {
	return withRows(section{
		Title: "Jobs to shrink first", Note: "Each size suits the job's largest container, over all its runs.",
		Align: "lllrrrr", Head: []string{"Job", "User", "Role", "Size", "Peak held", "Advised", "Frees GB-h"},
	}, r.jobsBy(func(j *Job) float64 { return j.FreeableByteSeconds }), top, func(j *Job) row {
		return row{
			Cells: j.cells(j.size(), sizeOrDash(j.PeakHeldBytes), sizeOrDash(j.AdvisedBytes),
				gbHours(j.FreeableByteSeconds)),
			Advice: j.Advice, Later: j.OnceEnforcingByteSeconds > 0, Example: j.AdviceFrom,
		}
	})
}

func outOfMemoryHeader(first ...string) []string {
	return append(first, "Would kill", "Killed", "Failed")
}

func (t Trouble) appendCells(cells []string) []string {
	return append(cells, withCommas(t.SparedByObserving), withCommas(t.MemoryKills), withCommas(t.MemoryFailures))
}

func (r *Report) shortOfMemory(top int) section {
	// What enforcing would newly kill comes before all that fails already.
	jobs := r.jobsBy(func(j *Job) float64 {
		return float64(j.SparedByObserving)*float64(r.Containers) + float64(j.count())
	})
	return withRows(section{
		Title: "Jobs short of memory",
		Note: `"Would kill" counts observed containers that enforcing would have killed: ` +
			"fix those jobs before you enforce.",
		Align: "lllrrrrrr", Head: outOfMemoryHeader("Job", "User", "Role", "Size", "Peak held", "Advised"),
	}, jobs, top, func(j *Job) row {
		return row{
			Cells:  j.appendCells(j.cells(j.size(), sizeOrDash(j.PeakHeldBytes), sizeOrDash(j.AdvisedBytes))),
			Advice: j.Advice, Example: j.TroubleExample,
		}
	})
}

func (r *Report) borrowers(top int) section {
	return withRows(section{
		Title: "Jobs that borrowed", Note: "They passed their size while the node had room. Ask for the advised size.",
		Align: "lllrrrrr",
		Head:  []string{"Job", "User", "Role", "Size", "Peak held", "Borrowed", "Advised", "Containers"},
	}, r.jobsBy(func(j *Job) float64 { return float64(j.Borrowed) }), top, func(j *Job) row {
		return row{
			Cells: j.cells(j.size(), sizeOrDash(j.PeakHeldBytes), sizeOrDash(j.BorrowedBytes),
				sizeOrDash(j.AdvisedBytes), withCommas(j.Borrowed)),
			Advice: j.Advice, Example: j.BorrowedExample,
		}
	})
}

func (r *Report) shortNodes(top int) section {
	ended := func(n *Node) int { return n.Evicted + n.NodeRanShort }
	nodes := slices.DeleteFunc(slices.Clone(r.Nodes), func(n *Node) bool { return ended(n) == 0 })
	slices.SortStableFunc(nodes, func(a, b *Node) int { return ended(b) - ended(a) })
	return withRows(section{
		Title: "Nodes that ran short", Note: "These containers were within their sizes.",
		Align: "lrr", Head: []string{"Node", "Evicted", "Killed by the kernel"},
	}, nodes, top, func(n *Node) row {
		return row{Cells: []string{n.Node, withCommas(n.Evicted), withCommas(n.NodeRanShort)}}
	})
}

func (r *Report) cameClose(top int) section {
	return withRows(section{
		Title: "Jobs that came close to their size", Note: "They held over 90% of it, so a larger input may not fit.",
		Align: "lllrr", Head: []string{"Job", "User", "Role", "Size", "Containers"},
	}, r.jobsBy(func(j *Job) float64 { return float64(j.CameClose) }), top, func(j *Job) row {
		return row{Cells: j.cells(j.size(), withCommas(j.CameClose)), Example: j.CloseExample}
	})
}

// notNamed stands for the queue of the jobs that asked for none.
const notNamed = "(not named)"

// byQueue has no rows if no job named a queue.
func (r *Report) byQueue(top int) section {
	if len(r.Queues) == 1 && r.Queues[0].Queue == "" {
		return section{}
	}
	return withRows(troubleAndUsage("By queue", "Queue"), r.Queues, top, func(q *Queue) row {
		return q.usageRow(q.appendCells([]string{cmp.Or(q.Queue, notNamed)})...)
	})
}

func (r *Report) byCause() section {
	return withRows(section{Title: "Kills and failures by cause", Align: "lrrr", Head: outOfMemoryHeader("Cause")},
		r.Causes, 0, func(c *Cause) row { return row{Cells: c.appendCells([]string{truncateName(string(c.Cause))})} })
}

func (r *Report) sparedFromRSS(top int) section {
	return withRows(section{
		Title: "Jobs that only YARN's RSS rule would kill",
		Note:  "RSS counts mapped files, and shared pages once for each process.",
		Align: "lllrrrr", Head: []string{"Job", "User", "Role", "Size", "Peak held", "Peak RSS", "Containers"},
	}, r.jobsBy(func(j *Job) float64 { return float64(j.SparedFromRSS) }), top, func(j *Job) row {
		return row{
			Cells: j.cells(j.size(), sizeOrDash(j.PeakHeldBytes), sizeOrDash(j.PeakRSSBytes),
				withCommas(j.SparedFromRSS)), Example: j.SparedExample,
		}
	})
}

func usageHead(first ...string) []string {
	return append(first, "Containers", "Granted GB-h", "Held GB-h", "Held")
}

func troubleAndUsage(title, first string) section {
	return section{
		Title: title, Note: `"Would kill", "Killed" and "Failed" count containers that needed more memory.`,
		Align: "lrrrrrrr", Head: usageHead(outOfMemoryHeader(first)...),
	}
}

func (t *Totals) usageRow(first ...string) row {
	return row{Share: t, Cells: append(first,
		withCommas(t.Containers), gbHours(t.GrantedByteSeconds), gbHours(t.HeldByteSeconds),
		percent(t.HeldByteSeconds, t.GrantedByteSeconds))}
}

func (r *Report) byUser(top int) section {
	return withRows(section{Title: "By user", Align: "lrrrrr", Head: usageHead("User", "Frees GB-h")},
		r.Users, top, func(u *User) row { return u.usageRow(u.User, gbHours(u.FreeableByteSeconds)) })
}

func (r *Report) byJob(top int) section {
	return withRows(section{Title: "By job", Align: "lllrrrr", Head: usageHead("Job", "User", "Role")},
		r.jobsBy(func(j *Job) float64 { return 1 + j.GrantedByteSeconds }), top, func(j *Job) row {
			return j.usageRow(j.cells()...)
		})
}

func (r *Report) byNode(top int) section {
	return withRows(troubleAndUsage("By node", "Node"), r.Nodes, top, func(n *Node) row {
		return n.usageRow(n.appendCells([]string{n.Node})...)
	})
}

func (r *Report) byOutcome() section {
	outcomes := slices.SortedFunc(maps.Keys(r.Outcomes), func(a, b record.Outcome) int {
		return cmp.Or(cmp.Compare(r.Outcomes[b], r.Outcomes[a]), cmp.Compare(a, b))
	})
	return withRows(section{Title: "By outcome", Align: "lr", Head: []string{"Outcome", "Containers"}},
		outcomes, 20, func(o record.Outcome) row { return row{Cells: []string{string(o), withCommas(r.Outcomes[o])}} })
}
