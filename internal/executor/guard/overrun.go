package guard

import (
	"fmt"
	"strings"

	"yarnshim/internal/text/size"
)

// Overrun is a verdict against a container, with its evidence.
type Overrun struct {
	Limits
	Accounting Accounting
	Bytes      uint64 // the charge
	ByKernel   bool   // the kernel's limit was reached before the guard looked

	Held *Held // nil without a cgroup
}

// setHeld takes held memory as it was measured. The evidence was a lower bound on that.
func (o *Overrun) setHeld(h Held) {
	isCharge := o.Accounting == Smaps && !o.ByKernel
	if o.Held == nil || !isCharge || h.Bytes >= o.Bytes {
		o.Held = &h
	}
	if isCharge {
		o.Bytes = max(o.Bytes, h.Bytes)
	}
}

// UsedOfLimit is the wording that Spark looks for in a container's diagnostics.
func (o Overrun) UsedOfLimit() string {
	return size.Format(o.Bytes) + " of " + size.Format(o.SizeBytes) + " physical memory used"
}

// longestExplanation leaves room for a note within 1,000 characters, which is what YARN's diagnostics
// have beside the job's own output.
const longestExplanation = 800

// Explain says in a few lines why subject was killed. The diagnosis comes before the figures and the details after
// them; either may be empty. Lines that do not fit are left out.
func (o Overrun) Explain(subject, diagnosis, details string) string {
	text := fmt.Sprintf("%s was killed for exceeding its memory limit: %s.", subject, o.UsedOfLimit())
	if o.MarginPercent > 0 {
		text += fmt.Sprintf(" It was allowed %g%% over its size.", o.MarginPercent)
	}
	if o.Recalled {
		text += fmt.Sprintf(" It had borrowed %s, and the node needed that back.",
			size.Format(size.Subtract(o.Bytes, o.OwnBytes())))
	} else if o.LoanBytes > 0 {
		text += fmt.Sprintf(" It had borrowed %s, and the node would lend no more.", size.Format(o.LoanBytes))
	}
	for line := range strings.SplitSeq(diagnosis+"\n"+o.describeKinds()+"\n"+details, "\n") {
		if line != "" && len(text)+len(line) < longestExplanation {
			text += "\n" + line
		}
	}
	return text
}

func (o Overrun) describeKinds() string {
	held := o.Held
	switch {
	case o.ByKernel && o.Recalled:
		return "The node ran short so fast that the kernel killed a process first."
	case o.ByKernel:
		return "It grew so fast that it reached kernel.limit.ratio, and the kernel killed a process first."
	case o.Accounting != Smaps && held != nil:
		return fmt.Sprintf(
			"That is by accounting = %s. Counting shared pages once and no file cache, its processes held %s.",
			o.Accounting, size.Format(held.Bytes))
	case o.Accounting != Smaps:
		return fmt.Sprintf("That is by accounting = %s.", o.Accounting)
	case held == nil:
		return "File cache is not counted."
	}
	anonymous := size.Subtract(o.Bytes, held.SharedBytes+held.SwapBytes+held.LockedBytes+held.KernelBytes)
	text := "It held " + size.Format(anonymous) + " of anonymous memory (heaps, native allocations)"
	add := func(bytes uint64, kind string) {
		if bytes >= size.MiB {
			text += ", " + size.Format(bytes) + " " + kind
		}
	}
	add(held.SharedBytes, "of shared memory (/dev/shm, tmpfs, memfd)")
	add(held.LockedBytes, "of locked files (mlock, ramfs)")
	add(held.KernelBytes, "of kernel memory (socket and pipe buffers, page tables)")
	add(held.SwapBytes, "in swap")
	return text + ". File cache is not counted."
}

func (o Overrun) fields() []any {
	return []any{"accounting", o.Accounting, "charged_bytes", o.Bytes, "limit_bytes", o.LimitBytes()}
}
