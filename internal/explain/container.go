package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"yarnshim/internal/diagnose"
	"yarnshim/internal/diagnose/framework"
	"yarnshim/internal/record"
	"yarnshim/internal/text/size"
)

// Container is what is kept of a record: its diagnosis, and no more samples than will be shown.
type Container struct {
	diagnose.Diagnosis
	length   record.Millis
	limits   []limit
	margin   float64 // percent
	timeline []point
	drawing  *drawing
}

// limit is what a container may hold from some time on. It is 0 if that is not known.
type limit struct {
	from  record.Millis
	bytes float64
}

// drawing is what only the page shows.
type drawing struct {
	whole, ending []point
	stored        *storedPoints // in place of those
	processes     []record.Process
	mappings      []record.Mapping
	leftovers     []record.Process
}

// endingLength is how much of a long run's end is shown again, enlarged. A record has every sample of it.
const endingLength = record.TailLength

const (
	maxLimits = 100
	maxListed = 8
)

// ForJSON keeps what JSON needs of a record.
func ForJSON(r *record.Record) *Container { return &Container{Diagnosis: diagnose.Container(r)} }

// ForText also keeps what Text needs.
func ForText(r *record.Record) *Container {
	c := ForJSON(r)
	c.margin = r.Start.MarginPercent
	if len(r.Samples) > 0 {
		c.length = r.Samples[len(r.Samples)-1].T
	}
	if r.End != nil {
		c.length = max(c.length, r.End.T)
	}
	c.addLimit(0, r.Start.SizeBytes)
	for _, e := range r.Events {
		if e.Kind == record.Resized {
			c.addLimit(e.T, e.Bytes)
		}
	}
	c.timeline = points(r, timelineSamples(r.Samples, c.hasEnding()))
	return c
}

// ForPage also keeps what Page needs.
func ForPage(r *record.Record) *Container {
	c, all := ForText(r), points(r, r.Samples)
	c.drawing = &drawing{whole: downsample(all, wholeSpans)}
	if c.hasEnding() {
		first := indexAfter(r.Samples, c.length-endingLength, sampleTime)
		leadIn := all[max(first-1, 0):first]
		c.drawing.ending = slices.Concat(leadIn, downsample(all[first:], endingSpans))
	}
	if e := r.End; e != nil {
		c.drawing.processes, c.drawing.mappings = firstListed(e.Processes), firstListed(e.Mappings)
		c.drawing.leftovers = firstListed(e.Leftovers)
	}
	return c
}

func firstListed[T any](list []T) []T { return slices.Clone(list[:min(len(list), maxListed)]) }

func (c *Container) addLimit(from record.Millis, sizeBytes uint64) {
	c.limits = append(c.limits[:min(len(c.limits), maxLimits-1)],
		limit{from, float64(sizeBytes) * (1 + min(max(c.margin, 0), 1000)/100)})
}

func (c *Container) limitAt(t record.Millis) float64 {
	return c.limits[max(indexAfter(c.limits, t, func(l limit) record.Millis { return l.from })-1, 0)].bytes
}

func (c *Container) limitName() string {
	if c.margin > 0 {
		return fmt.Sprintf("limit, with its %.4g%% margin", c.margin)
	}
	return "limit"
}

// hasEnding reports whether the last seconds matter, and would be lost in a view of the whole run.
func (c *Container) hasEnding() bool {
	return c.Outcome != record.Succeeded && c.length > 3*endingLength
}

// hadMemoryProblem reports whether memory was, or may have been, the trouble.
func (c *Container) hadMemoryProblem() bool {
	return c.Outcome == record.KilledMemory || c.Outcome == record.KilledByHostOOM || c.Cause.Memory() ||
		c.RanOutOfMemory()
}

// severity is the page's class for the verdict.
func (c *Container) severity() string {
	switch {
	case c.Failed() || c.RanOutOfMemory():
		return "bad"
	case c.hadMemoryProblem() || c.Warning != "" || c.Outcome == record.Unfinished || c.Outcome == record.Evicted:
		return "warn"
	}
	return "good"
}

// status is the outcome and the cause in a few words.
func (c *Container) status() string {
	cause := map[diagnose.Cause]string{
		diagnose.HeapExhausted: "heap exhausted", diagnose.HeapTooLarge: "heap too large", diagnose.Native: "native",
		diagnose.Python: "Python", diagnose.ChildProcess: "a child process", diagnose.SharedMemory: "shared memory",
		diagnose.LockedMemory: "locked files", diagnose.KernelMemory: "kernel memory",
		diagnose.OtherLimit: "a limit of its own",
	}[c.Cause]
	status := c.outcome()
	if c.BorrowedBytes > 0 {
		status += " after borrowing"
	}
	if c.NodeRanShort() {
		cause = "the node ran short"
	}
	if cause == "" {
		return status
	}
	return status + " (" + cause + ")"
}

func (c *Container) outcome() string {
	return cmp.Or(map[record.Outcome]string{
		record.KilledMemory: "killed for memory", record.KilledByYARN: "stopped by YARN",
		record.KilledByHostOOM: "killed by the kernel", record.KilledBySignal: "killed by a signal",
	}[c.Outcome], string(c.Outcome))
}

// description says what ran, where and when.
func (c *Container) description() string {
	facts := []string{strings.TrimSpace(framework.Named(c.Framework).Title + " " + c.Role)}
	if c.Job != "" {
		facts = append(facts, fmt.Sprintf("%.100q", c.Job))
	}
	facts = append(facts, fmt.Sprintf("%.100s on %.100s", c.User, c.Node),
		"started "+c.Started.Format(time.DateTime+" MST"))
	if c.ExitCode != nil {
		facts = append(facts, "ran "+formatElapsed(c.length, c.length), fmt.Sprint("exit code ", *c.ExitCode))
	}
	return strings.Join(slices.DeleteFunc(facts, func(s string) bool { return s == "" }), ", ")
}

// formatElapsed writes a time within a run of some length: seconds for a short one, and else as 1:02:03.
func formatElapsed(t, length record.Millis) string {
	if length < 60_000 {
		return fmt.Sprintf("%.1f s", float64(t)/1000)
	}
	s := (uint64(max(t, 0)) + 500) / 1000
	return fmt.Sprintf("%d:%02d:%02d", s/3600, s/60%60, s%60)
}

func (c *Container) peak() string {
	if c.LimitBytes == 0 {
		return size.Format(c.PeakHeldBytes)
	}
	return fmt.Sprintf("%s of %s", size.Format(c.PeakHeldBytes), size.Format(c.LimitBytes))
}
