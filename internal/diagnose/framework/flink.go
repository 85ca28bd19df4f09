package framework

import (
	"cmp"
	"strings"

	"yarnshim/internal/record"
	"yarnshim/internal/text/size"
)

// Flink, and its roles, which are also how their keys start.
const (
	Flink       = "flink"
	TaskManager = "taskmanager"
	JobManager  = "jobmanager"

	taskSlots = "taskmanager.numberOfTaskSlots"
)

func flink() Framework {
	const entry = "org.apache.flink.yarn.entrypoint."
	return Framework{
		Name: Flink, Title: "Flink",
		Roles: []Role{
			{Name: TaskManager, Title: "TaskManager", MainClasses: []string{
				"org.apache.flink.yarn.YarnTaskExecutorRunner",
			}},
			{Name: JobManager, Title: "JobManager", IsMaster: true, MainClasses: []string{
				entry + "YarnApplicationClusterEntryPoint", entry + "YarnSessionClusterEntrypoint",
				entry + "YarnJobClusterEntrypoint",
			}},
		},
		ReadJob: readFlinkJob, Settings: flinkSettings, JarVersion: versionAfter("flink-dist-"),
		ExtraBytes:      func(job record.Job) uint64 { return flinkMemoryOf(job).extra() },
		TaskDirectBytes: func(job record.Job) uint64 { return flinkMemoryOf(job).offHeap },
		Request:         func(job record.Job) []Share { return flinkMemoryOf(job).request() },

		MinHeapBytes:     func(job record.Job) uint64 { return flinkMemoryOf(job).frameworkHeap + 128*size.MiB },
		MinOverheadBytes: flinkMinOverhead,
		JVMBytes:         128 * size.MiB,
		MinCPUTime:       5_000, MinRunTime: 60_000,

		FewerTasks: func(job record.Job) Setting { return oneTaskAtATime(job, taskSlots) },
		SkewRemedy: "raise the parallelism, or salt or pre-aggregate the key that has most of the records",
	}
}

const flinkMinOverhead = 192 * size.MiB

// readFlinkJob takes the parts of the container, which Flink has worked out and put on the command line.
func readFlinkJob(job *record.Job, p Process) {
	for _, arg := range p.Args {
		key, value, _ := strings.Cut(strings.TrimPrefix(arg, "-D"), "=")
		isMemory := strings.HasPrefix(key, job.Role+".memory.") && len(key) < 64 && hasOnly(key, ".-")
		if (isMemory || key == taskSlots) && len(job.Settings) < 32 {
			keep(job, key, value)
		}
	}
	conf := cmp.Or(p.ReadFile("config.yaml"), p.ReadFile("flink-conf.yaml"))
	job.Name = shortenName(cmp.Or(yamlValue(conf, "yarn.application.name"), yamlValue(conf, "pipeline.name"),
		yamlValue(conf, "$internal.application.main")))
	setQueueAndTags(job, yamlValue(conf, "yarn.application.queue"), yamlValue(conf, "yarn.tags"))
}

// yamlValue reads a file that Flink wrote: a key on each line, either whole or nested by two spaces a level.
func yamlValue(text, key string) string {
	var path []string
	for line := range strings.Lines(text) {
		content := strings.TrimLeft(line, " ")
		name, value, _ := strings.Cut(content, ":")
		depth := (len(line) - len(content)) / 2
		if depth > min(len(path), 8) {
			continue
		}
		path = append(path[:depth], name)
		if strings.Join(path, ".") == key {
			return strings.Trim(value, " '\"\r\n")
		}
	}
	return ""
}

// flinkMemory is how Flink divides a container. All are 0 if the command line did not say.
type flinkMemory struct {
	frameworkHeap, heap, frameworkOffHeap, offHeap, network, managed, metaspace, overhead uint64
}

func flinkMemoryOf(job record.Job) flinkMemory {
	get := func(key string) uint64 { return withoutNoise(parseSize(job.Settings[job.Role+".memory."+key], "")) }
	return flinkMemory{
		frameworkHeap: get("framework.heap.size"), heap: get("task.heap.size") + get("heap.size"),
		frameworkOffHeap: get("framework.off-heap.size"), offHeap: get("task.off-heap.size") + get("off-heap.size"),
		network: get("network.max"), managed: get("managed.size"),
		metaspace: get("jvm-metaspace.size"), overhead: get("jvm-overhead.max"),
	}
}

// withoutNoise drops the few bytes by which Flink's fractions miss a whole number of MiB.
func withoutNoise(bytes uint64) uint64 {
	const noise = 4096
	if whole := (bytes + noise) &^ (size.MiB - 1); bytes <= whole+noise {
		return whole
	}
	return bytes
}

func (m flinkMemory) extra() uint64 {
	return m.frameworkOffHeap + m.offHeap + m.network + m.managed + m.metaspace
}

// flinkSize is all but what the JVM itself needs.
func (m flinkMemory) flinkSize() uint64 { return m.frameworkHeap + m.heap + m.extra() - m.metaspace }

func (m flinkMemory) processSize() uint64 {
	return withoutNoise(m.flinkSize() + m.metaspace + m.overhead)
}

func (m flinkMemory) request() []Share {
	return []Share{
		{"heap", m.frameworkHeap + m.heap}, {"managed", m.managed},
		{"direct", m.frameworkOffHeap + m.offHeap + m.network}, {"metaspace", m.metaspace}, {"overhead", m.overhead},
	}
}

// byDefault divides a container whose command line did not, as far as advice needs it.
func byDefault(job record.Job, containerBytes uint64) flinkMemory {
	m := flinkMemory{heap: job.MaxHeapBytes, metaspace: job.MaxMetaspaceBytes}
	m.overhead = min(max(containerBytes/10, flinkMinOverhead), size.GiB)
	if job.Role == TaskManager {
		m.frameworkHeap = min(m.heap, 128*size.MiB)
		m.heap -= m.frameworkHeap
	}
	m.overhead = min(m.overhead, size.Subtract(containerBytes, m.flinkSize()+m.metaspace))
	m.managed = size.Subtract(containerBytes, m.processSize()) // with the direct memory
	return m
}

// after gives the parts at a new size, each in whole MiB. The overhead takes what is left.
func (m flinkMemory) after(job record.Job, s Size) flinkMemory {
	if s.HeapChanges {
		m.heap = size.Subtract(s.HeapBytes, m.frameworkHeap)
	}
	if s.DirectBytes > 0 {
		others := size.Subtract(job.MaxDirectBytes, m.offHeap)
		m.offHeap = size.Subtract(s.DirectBytes, others)
	}
	m.metaspace = cmp.Or(s.MetaspaceBytes, m.metaspace)
	for _, part := range []*uint64{&m.heap, &m.offHeap, &m.network, &m.managed, &m.metaspace} {
		*part = (*part + size.MiB/2) &^ (size.MiB - 1)
	}
	m.overhead = size.Subtract(s.TotalBytes, m.flinkSize()+m.metaspace)
	return m
}

// flinkSettings never gives -Xmx, which Flink derives. A larger process size alone would go mostly to the heap and to
// managed memory, so the other parts are fixed too. Flink does not start unless they add up.
func flinkSettings(job record.Job, s Size) []Setting {
	if s.HeapBytes == 0 {
		return nil
	}
	old, oldTotal := flinkMemoryOf(job), flinkMemoryOf(job).processSize()
	known := old.overhead > 0
	if !known {
		old, oldTotal = byDefault(job, s.CurrentBytes), s.CurrentBytes
	}
	next, list := old.after(job, s), flinkList{role: job.Role}
	list.add("process.size", oldTotal, s.TotalBytes, Total)
	// A total that is no whole number of MiB was derived from the parts, and so they must all be given.
	changesInside := s.HeapChanges || s.DirectBytes > 0 || oldTotal%size.MiB != 0
	if s.HeapChanges || changesInside && known {
		list.add(list.taskKey("heap.size"), old.heap, next.heap, Heap)
		if old.frameworkHeap > 0 && s.HeapChanges {
			list.settings[1].Note = "Flink adds " + size.Format(old.frameworkHeap) + " of its own to this."
		}
	}
	if s.DirectBytes > 0 {
		list.add(list.taskKey("off-heap.size"), old.offHeap, next.offHeap, Direct)
	}
	if changesInside && known {
		if job.Role == TaskManager {
			list.add("managed.size", old.managed, next.managed, 0)
		}
		list.add("flink.size", old.flinkSize(), next.flinkSize(), 0)
	}
	if s.MetaspaceBytes > 0 {
		list.add("jvm-metaspace.size", old.metaspace, next.metaspace, Metaspace)
	}
	if next.overhead != old.overhead || !changesInside || s.Complete {
		list.add("jvm-overhead.min", old.overhead, next.overhead, NonHeap)
		list.add("jvm-overhead.max", old.overhead, next.overhead, 0)
	}
	return list.settings
}

type flinkList struct {
	role     string
	settings []Setting
}

func (l *flinkList) taskKey(key string) string {
	if l.role == TaskManager {
		return "task." + key
	}
	return key
}

func (l *flinkList) add(key string, oldBytes, bytes uint64, changes Part) {
	setting := Setting{
		Key: l.role + ".memory." + key, Old: inMebibytes(oldBytes + size.MiB/2), Value: inMebibytes(bytes),
		Changes: changes,
	}
	switch {
	case setting.Old == setting.Value:
		setting.Changes, setting.Note = 0, "This keeps it as it is, where Flink could derive another size."
	case changes == 0:
		setting.Note = "This must agree with the other sizes, or Flink does not start."
	}
	l.settings = append(l.settings, setting)
}
