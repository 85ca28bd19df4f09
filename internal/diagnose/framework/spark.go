package framework

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"yarnshim/internal/record"
	"yarnshim/internal/text/size"
)

// Spark, and its roles. In client mode it has a Master and no Driver.
const (
	Spark    = "spark"
	Executor = "executor"
	Driver   = "driver"
)

// The keys of a Spark job's settings that advice depends on.
const (
	OffHeapEnabled  = "spark.memory.offHeap.enabled"
	OffHeapSize     = "spark.memory.offHeap.size"
	PySparkMemory   = "spark.executor.pyspark.memory"
	IsPython        = "spark.yarn.isPython"
	ResourceProfile = "resourceProfileId" // absent for the default profile
	DeployMode      = "spark.submit.deployMode"

	executorCores     = "spark.executor.cores"
	maxResultSize     = "spark.driver.maxResultSize"
	shufflePartitions = "spark.sql.shuffle.partitions"
)

func spark() Framework {
	return Framework{
		Name: Spark, Title: "Spark",
		Roles: []Role{
			{Name: Executor, Title: "executor", AlwaysExitsZero: true, MainClasses: []string{
				"org.apache.spark.executor.YarnCoarseGrainedExecutorBackend",
				"org.apache.spark.executor.CoarseGrainedExecutorBackend",
			}},
			{Name: Driver, Title: "driver", IsMaster: true, RunsUserMain: true, MainClasses: []string{
				"org.apache.spark.deploy.yarn.ApplicationMaster",
			}},
			master("org.apache.spark.deploy.yarn.ExecutorLauncher"),
		},
		ReadJob: readSparkJob, JarVersion: sparkJarVersion, OutOfMemoryStatus: 52,
		Settings: sparkSettings, ExtraBytes: sparkExtraBytes, Request: sparkRequest,

		MinHeapBytes:     sparkMinHeap,
		MinOverheadBytes: sparkMinOverhead,
		JVMBytes:         256 * size.MiB,
		MinRunTime:       60_000,
		MinCPUTime:       20_000,

		Option: afterFlag("--conf", "spark."), SumsRequest: true,

		FewerTasks:     func(job record.Job) Setting { return oneTaskAtATime(job, executorCores) },
		MorePartitions: moreShufflePartitions,
		SkewRemedy:     "use more partitions, or salt or filter the key that has most of the rows",
	}
}

const sparkMinOverhead = 384 * size.MiB

// sparkMinHeap is just over the 450 MiB under which it refuses to start. Collectors other than G1 report less
// than -Xmx.
func sparkMinHeap(job record.Job) uint64 {
	if job.Collector == "G1" {
		return 456 * size.MiB
	}
	return 512 * size.MiB
}

// sparkKeys are the only settings that reach a record, and only with a plain value.
func sparkKeys() []string {
	return []string{
		"spark.executor.memory", "spark.executor.memoryOverhead", "spark.yarn.executor.memoryOverhead",
		"spark.executor.memoryOverheadFactor", "spark.executor.minMemoryOverhead", executorCores,
		"spark.driver.memory", "spark.driver.memoryOverhead", "spark.yarn.driver.memoryOverhead",
		"spark.driver.memoryOverheadFactor", "spark.driver.minMemoryOverhead",
		"spark.yarn.am.memory", "spark.yarn.am.memoryOverhead",
		OffHeapEnabled, OffHeapSize, PySparkMemory, IsPython, shufflePartitions, maxResultSize,
	}
}

// sparkPrefix starts the keys of a role.
func sparkPrefix(job record.Job) string {
	if job.Role == Executor || job.Role == Driver {
		return "spark." + job.Role + "."
	}
	return "spark.yarn.am."
}

func readSparkJob(job *record.Job, p Process) {
	parseSparkSettings(job, p.ReadFile("__spark_conf__/__spark_conf__.properties"))
	if profile := p.argument("--resourceProfileId"); profile != "0" {
		keep(job, ResourceProfile, profile)
	}
	keep(job, executorCores, p.argument("--cores"))
	if id := p.argument("--executor-id"); isPlainValue(id) {
		job.Worker = id
	}
}

// parseSparkSettings reads what java.util.Properties stores: one key=value a line, with backslash escapes.
func parseSparkSettings(job *record.Job, text string) {
	keys, unescape := sparkKeys(), strings.NewReplacer(`\\`, `\`, `\t`, " ", `\n`, " ", `\r`, " ", `\`, "")
	var queue, tags string
	for line := range strings.Lines(text) {
		line, complete := strings.CutSuffix(line, "\n")
		switch key, value, _ := strings.Cut(line, "="); {
		case !complete:
		case key == "spark.app.name":
			job.Name = shortenName(unescape.Replace(value))
		case key == "spark.yarn.queue":
			queue = unescape.Replace(value)
		case key == "spark.yarn.tags":
			tags = unescape.Replace(value)
		case key == DeployMode && value == "client":
			job.Settings[DeployMode] = "client"
		case key == sparkPrefix(*job)+"extraJavaOptions":
			keepOptions(job, key, unescape.Replace(value))
		case slices.Contains(keys, key):
			keep(job, key, value)
		}
	}
	setQueueAndTags(job, queue, tags)
}

// sparkJarVersion reads a name such as spark-yarn_2.12-3.5.6.jar.
func sparkJarVersion(name string) string {
	module, rest, _ := strings.Cut(name, "_")
	if module != "spark-core" && module != "spark-yarn" {
		return ""
	}
	_, version, _ := strings.Cut(rest, "-")
	return version
}

// sparkOverhead is the overhead that the job's settings give with some heap.
func sparkOverhead(job record.Job, heapBytes uint64) uint64 {
	prefix := sparkPrefix(job)
	set := cmp.Or(job.Settings[prefix+"memoryOverhead"], job.Settings["spark.yarn."+job.Role+".memoryOverhead"])
	if set != "" {
		return parseSize(set, "m")
	}
	factor, err := strconv.ParseFloat(job.Settings[prefix+"memoryOverheadFactor"], 64)
	if err != nil || !(factor > 0 && factor < 1000) || !versionAtLeast(job.Version, 3, 3) {
		factor = 0.1
	}
	least := uint64(sparkMinOverhead)
	if versionAtLeast(job.Version, 4, 0) {
		least = cmp.Or(parseSize(job.Settings[prefix+"minMemoryOverhead"], "m"), least)
	}
	return max(least, uint64(factor*float64(heapBytes/size.MiB))*size.MiB)
}

// sparkHeap is the heap that was asked for, which a JVM may round.
func sparkHeap(job record.Job) uint64 {
	set := parseSize(job.Settings[sparkPrefix(job)+"memory"], "m")
	if max(set, job.MaxHeapBytes)-min(set, job.MaxHeapBytes) > 32*size.MiB {
		return job.MaxHeapBytes
	}
	return set
}

func sparkRequest(job record.Job) []Share {
	if job.Settings[ResourceProfile] != "" || len(job.Settings) == 0 || job.MaxHeapBytes == 0 {
		return nil
	}
	heap := sparkHeap(job)
	return []Share{
		{"heap", heap}, {"overhead", sparkOverhead(job, heap)},
		{"off-heap", sparkOffHeap(job)}, {"for PySpark", sparkPythonLimit(job)},
	}
}

func sparkSettings(job record.Job, s Size) (list []Setting) {
	if job.Settings[ResourceProfile] != "" || s.HeapBytes == 0 { // with a profile, the job's code sets its size
		return nil
	}
	prefix, extra, oldHeap := sparkPrefix(job), sparkExtraBytes(job), sparkHeap(job)
	heap := oldHeap
	if s.HeapChanges {
		heap = s.HeapBytes
		setting := Setting{Key: prefix + "memory", Old: inMebibytes(oldHeap), Value: inMebibytes(heap), Changes: Heap}
		if job.Role != Master {
			setting.Note = "Remove any --" + job.Role + "-memory, which overrides it."
		}
		list = append(list, setting)
	}
	if s.LiftAddressLimit || s.Complete && job.Role == Executor && job.Settings[PySparkMemory] == "0" {
		extra -= sparkPythonLimit(job)
		list = append(list, Setting{Key: PySparkMemory, Old: inMebibytes(sparkPythonLimit(job)), Value: "0",
			Note: "This lifts the limit on address space, which counts memory that Python never uses."})
	}
	if overhead := size.Subtract(s.TotalBytes, heap+extra); overhead != sparkOverhead(job, heap) || s.Complete {
		key := prefix + "memoryOverhead"
		if !versionAtLeast(job.Version, 2, 3) && job.Role != Master {
			key = "spark.yarn." + job.Role + ".memoryOverhead"
		}
		list = append(list, overheadSetting(key, sparkOverhead(job, oldHeap), overhead))
	}
	old := parseSize(cmp.Or(job.Settings[maxResultSize], "1g"), "")
	followsHeap := s.Complete && job.Role == Driver && job.Settings[maxResultSize] == inMebibytes(oldHeap)
	if s.Collects && old > 0 && old < heap || followsHeap {
		list = append(list, Setting{Key: maxResultSize, Old: inMebibytes(old), Value: inMebibytes(heap),
			Note: "Otherwise Spark refuses a result that the larger heap could hold."})
	}
	options := javaOptions{
		key: prefix + "extraJavaOptions", environmentKey: "spark.yarn.appMasterEnv." + OverridingOptions,
		neverRepeat: s.Complete,
	}
	if job.Role == Executor {
		options.environmentKey = "spark.executorEnv." + OverridingOptions
	}
	return append(list, options.change(job, limitFlags(job, s))...)
}

func overheadSetting(key string, oldBytes, bytes uint64) Setting {
	setting := Setting{Key: key, Old: inMebibytes(oldBytes), Value: inMebibytes(bytes), Changes: NonHeap}
	if setting.Old == setting.Value {
		setting.Changes, setting.Note = 0, "This keeps the overhead as it is."
	}
	return setting
}

func sparkExtraBytes(job record.Job) uint64 { return sparkOffHeap(job) + sparkPythonLimit(job) }

func sparkOffHeap(job record.Job) uint64 {
	if job.Role != Executor || !isOn(job, OffHeapEnabled) || !versionAtLeast(job.Version, 3, 0) {
		return 0
	}
	return parseSize(job.Settings[OffHeapSize], "") &^ (size.MiB - 1)
}

func sparkPythonLimit(job record.Job) uint64 {
	if job.Role != Executor || !isOn(job, IsPython) || !versionAtLeast(job.Version, 2, 4) {
		return 0
	}
	return parseSize(job.Settings[PySparkMemory], "m") &^ (size.MiB - 1)
}

// PythonLimitBytes is the address space that the framework allows a container's Python workers together, or 0.
func PythonLimitBytes(job record.Job) uint64 {
	if job.Framework != Spark {
		return 0
	}
	return sparkPythonLimit(job)
}

func isOn(job record.Job, key string) bool { return strings.EqualFold(job.Settings[key], "true") }

func moreShufflePartitions(job record.Job) Setting {
	old := cmp.Or(count(job, shufflePartitions), 200)
	return Setting{
		Key: shufflePartitions, Old: strconv.FormatUint(old, 10), Value: strconv.FormatUint(4*old, 10),
		Note: "It covers DataFrames and SQL; give an RDD more partitions in the code.",
	}
}
