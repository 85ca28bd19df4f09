package diagnose

import (
	"cmp"

	"yarnshim/internal/record"
	"yarnshim/internal/text/size"
)

// allocation trusts the NodeManager's settings only where the container's own size agrees with it, since the
// ResourceManager's settings may differ. Else the step is the largest that the size could have come from.
func (f *facts) allocation() record.Allocation {
	now := f.end.SizeBytes
	a := record.Allocation{StepBytes: max(size.MiB, min(now&-now, size.GiB))}
	if f.Start.Application == "" {
		a.StepBytes = 16 * size.MiB
	}
	if told := f.Start.Allocation; told != nil {
		if told.StepBytes >= size.MiB && now%told.StepBytes == 0 {
			a.StepBytes = told.StepBytes
		}
		if told.MinimumBytes <= now {
			a.MinimumBytes = told.MinimumBytes
		}
		if told.MaximumBytes >= now {
			a.MaximumBytes = told.MaximumBytes
		}
	}
	return a
}

func roundUp(bytes, step uint64) uint64 { return (bytes + step - 1) / step * step }

// total is the size that YARN would grant. It stays within the maximum wherever that still helps.
func (s sizing) total() uint64 {
	a := s.allocation
	total := roundUp(max(s.heapSetting()+max(s.nonHeap, s.minNonHeap()), a.MinimumBytes), a.StepBytes)
	least := s.heapSetting() + max(s.heap/10, s.minNonHeap(), s.nonHeapPeak)
	if total > a.MaximumBytes && a.MaximumBytes > max(s.current, least) {
		return a.MaximumBytes
	}
	return total
}

func (s sizing) heapChanges() bool { return s.heap != s.job.MaxHeapBytes || s.complete && s.heap > 0 }

func (s sizing) heapSetting() uint64 { return roundUp(s.heap, size.MiB) }

// minNonHeap leaves the framework's least overhead on top of what it adds to the request by itself.
func (s sizing) minNonHeap() uint64 {
	f := s.framework()
	if f.ExtraBytes == nil || f.ExtraBytes(s.job) == 0 {
		return 0
	}
	extra := min(f.ExtraBytes(s.job), size.Max)
	if f.TaskDirectBytes != nil {
		limits := cmp.Or(s.direct, s.job.MaxDirectBytes) + cmp.Or(s.metaspace, s.job.MaxMetaspaceBytes)
		extra = size.Subtract(extra+limits, s.job.MaxDirectBytes+s.job.MaxMetaspaceBytes)
	}
	return extra + min(f.MinOverheadBytes, s.overhead, leastOverhead)
}
