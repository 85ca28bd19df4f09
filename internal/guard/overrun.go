package guard

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"yarnshim/cgroup"
	"yarnshim/internal/size"
	"yarnshim/procfs"
)

// Overrun is a verdict against a container, with its evidence.
type Overrun struct {
	Terms
	Accounting Accounting
	Bytes      uint64 // the charge
	ByKernel   bool   // the kernel's limit was reached before the guard looked

	Counters  *cgroup.Counters // nil if the charge was not read from them
	Usage     *procfs.Usage    // nil if smaps could not be read in time
	Processes []Share          // largest first
}

// Share is one process's part of a charge.
type Share struct {
	PID   int
	Name  string // chosen by the job
	Bytes uint64
}

// explain adds what was read once the container had stopped, by when it may have grown further.
func (o *Overrun) explain(s scan, l look) {
	if stopped := l.charge(o.Accounting, s.usage); stopped > o.Bytes && !o.ByKernel {
		o.Bytes, o.Counters = stopped, l.counters
	}
	o.Usage, o.Processes = &s.usage, s.processes
	slices.SortFunc(o.Processes, func(a, b Share) int { return cmp.Compare(b.Bytes, a.Bytes) })
}

// Phrase is the wording that Spark looks for in a container's diagnostics.
func (o Overrun) Phrase() string {
	return size.Format(o.Bytes) + " of " + size.Format(o.SizeBytes) + " physical memory used"
}

// longestExplanation leaves room for a note within 1,000 characters, which is what YARN's diagnostics
// have beside the job's own output.
const longestExplanation = 800

// Explain says in a few lines why subject was killed, with the diagnosis if there is one. Lines that do not fit are left out.
func (o Overrun) Explain(subject string, diagnosis ...string) string {
	text := fmt.Sprintf("%s was killed for exceeding its memory limit: %s.", subject, o.Phrase())
	if o.MarginPercent > 0 {
		text += fmt.Sprintf(" It was allowed %g%% over its size.", o.MarginPercent)
	}
	for _, line := range slices.Concat(diagnosis, []string{o.kinds(), o.largest()}) {
		if line != "" && len(text)+len(line) < longestExplanation {
			text += "\n" + line
		}
	}
	return text
}

func (o Overrun) kinds() string {
	switch {
	case o.ByKernel:
		return "It grew so fast that it reached kernel.limit.ratio, and the kernel killed a process first."
	case o.Accounting != Smaps && o.Usage != nil:
		return fmt.Sprintf("That is by accounting = %s. Counting shared pages once and no file cache, its processes held %s.",
			o.Accounting, size.Format(o.Usage.HeldBytes()))
	case o.Accounting != Smaps:
		return fmt.Sprintf("That is by accounting = %s.", o.Accounting)
	case o.Counters == nil && o.Usage == nil:
		return ""
	}
	var shared, swap uint64
	if o.Usage != nil {
		shared, swap = o.Usage.ShmemBytes, o.Usage.SwapBytes
	}
	if o.Counters != nil {
		shared, swap = o.Counters.ShmemBytes, max(swap, o.Counters.SwapOnlyBytes)
	}
	text := "It held " + size.Format(o.Bytes-min(o.Bytes, shared+swap)) + " of anonymous memory (heaps, native allocations)"
	if shared >= size.MiB {
		text += ", " + size.Format(shared) + " of shared memory (/dev/shm, tmpfs, memfd)"
		if o.Usage != nil && shared > o.Usage.ShmemBytes+shared/10 {
			text += " of which " + size.Format(shared-o.Usage.ShmemBytes) + " is mapped by no process"
		}
	}
	if swap >= size.MiB {
		text += ", " + size.Format(swap) + " in swap"
	}
	return text + ". File cache is not counted."
}

func (o Overrun) largest() string {
	var parts []string
	for _, p := range o.Processes[:min(3, len(o.Processes))] {
		parts = append(parts, fmt.Sprintf("%q (pid %d) %s", p.Name, p.PID, size.Format(p.Bytes)))
	}
	if parts == nil {
		return ""
	}
	return fmt.Sprintf("Largest processes (of %d): %s.", len(o.Processes), strings.Join(parts, ", "))
}

func (o Overrun) fields() []any {
	return []any{"accounting", o.Accounting, "charged_bytes", o.Bytes, "limit_bytes", o.LimitBytes()}
}
