package diagnose

import (
	"cmp"

	"yarnshim/internal/diagnose/framework"
	"yarnshim/internal/record"
	"yarnshim/internal/text/size"
)

// dump is what the rules read from a message. Its sizes are RSS, and count a fork's only beyond its parent's.
type dump struct {
	Kill
	*facts // as of a record with no samples, for the rules on sizes

	jvm, python, other uint64
	total, twice       uint64 // as YARN counted, and how much of that forks may share with their parents
	forks              int
	largestOther       string // a process's name
}

func readDump(k Kill) *dump {
	job := framework.InContainer(k.Job, k.Physical.LimitBytes)
	if k.isExecutorWithoutDump() { // with no overhead given, this is the heap that has this container by default
		limit := k.Physical.LimitBytes
		job.MaxHeapBytes = size.Subtract(limit, cmp.Or(k.OverheadBytes, max(limit/11, 384*size.MiB))) &^ (size.MiB - 1)
		job = framework.InContainer(job, limit)
	}
	d := &dump{Kill: k, facts: readFacts(&record.Record{
		Start: record.Start{Application: cmp.Or(k.Application, "unknown"), Accounting: smaps}, Job: job,
		End: &record.End{Outcome: record.KilledMemory, SizeBytes: k.Physical.LimitBytes},
	})}
	if !framework.KeysApply(job) {
		d.framework.Settings = nil
	} else if job.MaxHeapBytes == 0 && len(k.Processes) == 0 {
		d.framework.Settings = framework.SizeWithoutHeap
	}
	rss := map[int]uint64{}
	for _, p := range k.Processes {
		rss[p.PID] = p.RSSBytes
	}
	for _, p := range k.Processes {
		var shared uint64
		if p.ForkOf != 0 {
			shared, d.forks = min(p.RSSBytes, rss[p.ForkOf]), d.forks+1
		}
		d.total, d.twice = d.total+p.RSSBytes, d.twice+shared
		switch own := p.RSSBytes - shared; {
		case p.PID == k.MainPID:
			d.jvm += own
		case p.Kind == record.Python:
			d.python += own
		default:
			d.other, d.largestOther = d.other+own, cmp.Or(d.largestOther, p.Name)
		}
	}
	return d
}

// maxHeap is 0 unless a command line gave it.
func (d *dump) maxHeap() uint64 { return d.Job.MaxHeapBytes }

// addsUp is false of a dump that was cut short, and on a node that does not charge RSS.
func (d *dump) addsUp() bool { return len(d.Processes) > 0 && d.Physical.AgreesWith(d.total) }

// overPhysical allows for Hadoop's order: it names the virtual limit when both were passed.
func (d *dump) overPhysical() bool {
	return d.Limit == Physical || d.Physical.UsedBytes > d.Physical.LimitBytes
}

// forksExplainIt needs more than a small overrun that small forks would cover, since most kills come at a small one.
func (d *dump) forksExplainIt() bool {
	return d.addsUp() && d.twice >= d.total/5 && d.total-d.twice <= d.Physical.LimitBytes
}

func (d *dump) zgcExplainsIt() bool {
	return d.Job.Collector == ZGC && d.jvm > d.python+d.other
}

// cause follows partOverLimit, with the heap taken to be as full as the JVM's RSS allows.
func (d *dump) cause() Cause {
	switch {
	case d.Limit == Virtual && !d.overPhysical():
		return OtherLimit
	case !d.addsUp() || d.forksExplainIt() || d.zgcExplainsIt():
		return Unknown
	}
	child, children := ChildProcess, d.python+d.other
	if d.python >= d.other {
		child = Python
	}
	native, usual := size.Subtract(d.jvm, d.maxHeap()), d.usualNonHeap()
	missing := size.Subtract(d.Physical.UsedBytes, d.total) // by rounding, or in rows that were cut off
	switch {
	case d.jvm == 0 && d.python == 0:
		return Native
	case children >= d.jvm:
		return child
	case d.maxHeap() == 0:
		return Unknown
	case size.Subtract(d.Physical.LimitBytes, d.maxHeap()) < usual && native+children+missing <= usual/4*5:
		return HeapTooLarge
	case missing > max(native, children):
		return Unknown
	case children > max(size.Subtract(native, d.jvmOwnBytes()), native/4):
		return child
	}
	return Native
}
