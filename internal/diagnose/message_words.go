package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"yarnshim/internal/text/size"
)

// String writes the figures as Hadoop did, to a tenth.
func (u Usage) String() string { return toTenth(u.UsedBytes) + " of " + toTenth(u.LimitBytes) }

func toTenth(bytes uint64) string {
	unit, name := float64(size.MiB), " MB"
	if bytes >= size.GiB {
		unit, name = size.GiB, " GB"
	}
	return strings.TrimSuffix(strconv.FormatFloat(float64(bytes)/unit, 'f', 1, 64), ".0") + name
}

func (d *dump) verdict(cause Cause, change string) string {
	who := "the container"
	if d.Job.Framework != "" {
		who = "the " + d.framework.Title + " " + d.role.Title
	}
	killed := "YARN killed " + who
	if change != "" {
		change = ": " + change
	}
	switch {
	case d.Limit == "":
		return killed + " at a memory limit, but the message does not say whether the physical or the virtual one."
	case d.Limit == Physical:
		return sentences(d.finding(cause)+change+".", killed+d.Physical.at("physical")+".")
	case d.overPhysical():
		return sentences("It passed both limits, so turning the virtual check off is not enough.",
			d.finding(cause)+change+".", killed+d.Virtual.at("virtual")+", and "+d.Physical.String()+" physical.")
	}
	return sentences("It was killed for address space, which is not memory in use: turn off "+vmemCheck+".",
		killed+d.Virtual.at("virtual")+".", d.physicalAtVirtualKill())
}

func (u Usage) at(kind string) string {
	if u.LimitBytes == 0 {
		return " at its " + kind + " memory limit"
	}
	return " at " + u.String() + " " + kind + " memory"
}

func (d *dump) physicalAtVirtualKill() string {
	switch u := d.Physical; {
	case u.LimitBytes == 0:
		return ""
	case isNear(u.UsedBytes, u.LimitBytes):
		return "Its physical memory was at " + u.String() + ", so it may pass that limit next."
	default:
		return "It was using only " + u.String() + " physical memory."
	}
}

// finding says no more than the dump shows.
func (d *dump) finding(cause Cause) string {
	besideJVM := ""
	if d.jvm > 0 {
		besideJVM = ", beside the JVM's " + size.Format(d.jvm)
	}
	switch {
	case d.forksExplainIt():
		return "Forks were probably counted twice, and the job may have fitted, but YARN goes by its own count"
	case cause == Python:
		return "Python took " + size.Format(d.python) + besideJVM
	case cause == ChildProcess && d.jvm > 0:
		return fmt.Sprintf("Other processes, chiefly %q, took %s%s", d.largestOther, size.Format(d.other), besideJVM)
	case cause == ChildProcess, cause == Native && d.jvm == 0:
		return fmt.Sprintf("Its processes, chiefly %q, took more than the container has", d.largestOther)
	case cause == HeapTooLarge && d.maxHeap() >= d.Physical.LimitBytes:
		return "Its heap may grow to " + size.Format(d.maxHeap()) + ", which the container cannot hold"
	case cause == HeapTooLarge:
		return "Its heap may grow to " + size.Format(d.maxHeap()) + ", which leaves too little for the rest of the JVM"
	case cause == Native:
		return "The JVM took at least " + size.Format(size.Subtract(d.jvm, d.maxHeap())) + " outside its heap"
	case d.addsUp() && d.zgcExplainsIt():
		return "The JVM uses ZGC, whose heap YARN may have counted up to three times"
	case d.addsUp() && d.maxHeap() == 0:
		return "The JVM took " + size.Format(d.jvm) + ", and the message shows no maximum heap"
	}
	return "It passed its size, and the message does not say what took the memory"
}

func (d *dump) evidence() []string {
	list := []string{d.processEvidence(), d.heapEvidence(), d.forkEvidence()}
	switch {
	case len(d.Processes) == 0 || d.addsUp():
	case d.total < d.Physical.UsedBytes:
		list = append(list, "Those add up to only "+size.Format(d.total)+", so part of the dump is probably missing.")
	default:
		list = append(list, "Those add up to "+size.Format(d.total)+", more than YARN charged. The node may count by "+
			"smaps, or the rows may be another container's.")
	}
	if d.Limit == Virtual {
		list = append(list, "The virtual limit is the container's size times "+vmemRatio+". A JVM reserves address "+
			"space for its whole heap, its classes, its threads and malloc's arenas, whether it uses them or not.")
	}
	list = append(list, d.withoutChangingNodes())
	if d.Limit == Physical && d.FromSpark && d.Job.Version == "2.4" {
		list = append(list, "Spark's hint about "+vmemCheck+" does not apply: this was the physical limit.")
	}
	return withoutEmpty(list)
}

// withoutChangingNodes is what a job can do by itself about the virtual limit.
func (d *dump) withoutChangingNodes() string {
	ratio, container := d.ratio(), d.Physical.LimitBytes
	switch {
	case d.overPhysical() || ratio == 0:
		return ""
	case d.maxHeap() > container && size.Subtract(d.Virtual.UsedBytes, d.maxHeap()-container) < d.Virtual.LimitBytes:
		return "A maximum heap that fits the container would probably have kept it under this limit too."
	}
	bytes := max(float64(d.Virtual.UsedBytes)/ratio, float64(container)) * 1.5
	return "If the nodes cannot be changed, try a container of " +
		size.Format(roundUp(uint64(min(bytes, size.Max)), 256*size.MiB)) + " with the same heap, for its higher limit."
}

// processEvidence sums the processes by name, in the measure that they were killed by.
func (d *dump) processEvidence() string {
	const most = 4
	if len(d.Processes) == 0 {
		return ""
	}
	var names, parts []string
	bytes, count := map[string]uint64{}, map[string]int{}
	for _, p := range d.Processes {
		if count[p.Name] == 0 {
			names = append(names, p.Name)
		}
		count[p.Name]++
		if d.overPhysical() {
			bytes[p.Name] += p.RSSBytes
		} else {
			bytes[p.Name] += p.VirtualBytes
		}
	}
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(bytes[b], bytes[a]) })
	for _, name := range names[:min(len(names), most)] {
		part := fmt.Sprintf("%q %s", name, size.Format(bytes[name]))
		if count[name] > 1 {
			part += fmt.Sprintf(" in %d processes", count[name])
		}
		parts = append(parts, part)
	}
	if len(names) > most {
		parts = append(parts, "and smaller ones")
	}
	if d.overPhysical() {
		return "By RSS: " + strings.Join(parts, ", ") + "."
	}
	return "By address space: " + strings.Join(parts, ", ") + "."
}

func (d *dump) heapEvidence() string {
	switch heap, limit := d.maxHeap(), d.Physical.LimitBytes; {
	case heap == 0 && d.MainPID != 0:
		return "If the job sets no -Xmx, the JVM may size its heap from the node's memory; set one that fits."
	case heap == 0:
		return ""
	case heap >= limit:
		return "The maximum heap was " + size.Format(heap) + ", in a container of " + size.Format(limit) + "."
	default:
		return "The maximum heap was " + size.Format(heap) + ", which left " + size.Format(limit-heap) +
			" of the container for all else."
	}
}

func (d *dump) forksMatter() bool { return d.overPhysical() && d.twice > d.total/100 }

func (d *dump) forkEvidence() string {
	if !d.forksMatter() {
		return ""
	}
	forks := fmt.Sprintf("%d processes have their parent's command line, and so are forks.", d.forks)
	if d.forks == 1 {
		forks = "One process has its parent's command line, and so is a fork."
	}
	return forks + " RSS counts a shared page in each process, so up to " + size.Format(d.twice) +
		" was probably counted more than once."
}

func (d *dump) unknown(cause Cause) (list []string) {
	add := func(applies bool, text string) {
		if applies {
			list = append(list, text)
		}
	}
	physical := d.overPhysical()
	add(d.FromSpark, "Which processes took the memory, and how large the heap was. Spark drops Hadoop's dump of the "+
		`processes; the NodeManager's log has it, after "is running", and explain reads that too.`)
	add(!d.FromSpark && len(d.Processes) == 0, "Which processes took the memory. "+
		`Give the whole message, with the lines after "Dump of the process-tree".`)
	add(physical && d.jvm > 0 && (cause != Python && cause != ChildProcess || d.jvm > d.total/4),
		"How much of the JVM's memory was heap, and how much of that was live.")
	add(physical && d.forksMatter(), "How much the forks really shared. yarnshim counts each page once.")
	add(physical, "How much was mapped files or shared pages, which RSS charges though the job may not need them.")
	add(physical, "Whether memory was leaking, and how far it would have grown.")
	add(!physical, "How much memory it would have needed to finish.")
	return list
}
