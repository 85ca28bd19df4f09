package recorder

import (
	"fmt"
	"time"

	"yarnshim/internal/record"
	"yarnshim/internal/text/size"
)

// nearLimitWarning says what is growing, and how long that can go on.
func (r *Recorder) nearLimitWarning(s record.Sample) string {
	text := "near the limit: it holds " + size.Format(s.Held) + " of " + size.Format(r.totals.SizeBytes)
	rate := r.timeline.growth()
	if rate < size.MiB/100 || s.Held >= r.limit {
		return text
	}
	left := time.Duration(float64(r.limit-s.Held) / rate * float64(time.Second))
	return fmt.Sprintf("%s; %s is growing, and at %s a second it reaches the limit in about %s",
		text, growingPart(r.timeline.splits), size.Format(uint64(rate)), max(left.Round(time.Second), time.Second))
}

// growingPart is the one that rose most over the last scans.
func growingPart(splits []record.Split) string {
	if len(splits) == 0 {
		return "its memory"
	}
	var first record.Parts
	if len(splits) > 1 {
		first = splits[0].Parts
	}
	last, name, most := splits[len(splits)-1].Parts, "its memory", uint64(0)
	for _, part := range []struct {
		name        string
		first, last uint64
	}{
		{"the Java heap", first.Heap, last.Heap}, {"native memory", first.Native, last.Native},
		{"Python", first.Python, last.Python}, {"a child process", first.Other, last.Other},
		{"shared memory", first.Shared, last.Shared}, {"locked memory", first.Locked, last.Locked},
		{"kernel memory", first.Kernel, last.Kernel},
	} {
		if rise := size.Subtract(part.last, part.first); rise > max(most, size.MiB) {
			name, most = part.name, rise
		}
	}
	return name
}
