package diagnose

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"yarnshim/internal/diagnose/framework"
	"yarnshim/internal/record"
	"yarnshim/internal/text/size"
)

// failure is one way to run out of memory that a job's log reports.
type failure struct {
	kind    record.Error
	cause   Cause
	name    string // after "Its log has"
	problem string
	cure    string // other than more memory
	more    string
}

const (
	noSize      = ", since no size will help"
	ownLimit    = "yarnshim makes no allocation fail, and the container was not full."
	hugeOrLimit = "look for one huge request, or a limit on address space such as ulimit -v" + noSize
)

// failures are in the order in which one explains another: a JVM that cannot start a thread also fails to allocate.
var failures = [...]failure{
	{record.ThreadError, Native, "an error for a thread that could not be created",
		"A thread could not be created", "shut down the thread pools that the job no longer uses" + noSize,
		"The limit is on threads or on address space: ulimit -u, ulimit -v, or the node's pids.limit."},
	{record.ArrayError, OtherLimit, "an OutOfMemoryError for an array that is too large",
		"An array or a string would be larger than Java allows, about 2 GB",
		"split the value, or use more partitions" + noSize, ""},
	{record.MetaspaceError, Native, "an OutOfMemoryError for metaspace",
		"Classes filled the JVM's metaspace", "", "If it fills again, something keeps loading classes."},
	{record.ClassSpaceError, Native, "an OutOfMemoryError for compressed class space",
		"Classes filled the JVM's compressed class space",
		"find what keeps loading classes, or raise -XX:CompressedClassSpaceSize", ""},
	{record.DirectError, Native, "an OutOfMemoryError for direct buffer memory",
		"Direct buffers reached the JVM's limit on them", "", "They are non-heap memory."},
	{record.HeapError, HeapExhausted, "an OutOfMemoryError for the heap", "", "", ""},
	{record.ExecutionError, HeapExhausted, "an error for a sort, a join or a broadcast that did not fit the heap",
		"", "", ""},
	{record.PythonError, Python, "a Python MemoryError", "Python raised MemoryError", hugeOrLimit, ownLimit},
	{record.WorkerError, Python, "a restart of a worker that was over its memory budget",
		"Dask restarted the worker at its own memory limit", "", ""},
	{record.MapError, Native, "an OutOfMemoryError for a file that could not be mapped",
		"A file could not be mapped", "map fewer files at once, or raise vm.max_map_count or ulimit -v" + noSize, ""},
	{record.NativeError, Native, "a failed native allocation", "A native allocation failed", hugeOrLimit, ownLimit},
	{record.ResultError, OtherLimit, "a result that was larger than spark.driver.maxResultSize",
		"A result was too large for the driver",
		avoidCollect + "; or raise spark.driver.maxResultSize and spark.driver.memory together", ""},
	{record.NetworkError, OtherLimit, "a lack of network buffers", "Flink had too few network buffers",
		"raise taskmanager.memory.network.min and .max, and the process size by as much", ""},
	{record.OtherMemoryError, OtherLimit, "an OutOfMemoryError of another kind",
		"It threw an OutOfMemoryError of a kind that yarnshim does not know",
		"read its message in the log", "Whether a size would help is not known."},
}

func failureOfKind(kind record.Error) *failure {
	for i := range failures {
		if failures[i].kind == kind {
			return &failures[i]
		}
	}
	return nil
}

// knownErrors leaves out whatever else a forged record lists.
func (f *facts) knownErrors() []record.Error {
	others := []record.Error{record.MentionError, record.PeerError, record.TaskError, record.RelayedError}
	known := slices.DeleteFunc(slices.Clone(f.end.Errors), func(e record.Error) bool {
		return failureOfKind(e) == nil && !slices.Contains(others, e)
	})
	slices.Sort(known)
	return slices.Compact(known)
}

// loggedFailures names them all, for a sentence.
func (f *facts) loggedFailures() string {
	var names []string
	for _, failure := range failures {
		// An error with no message usually follows from another.
		if f.logged(failure.kind) && (failure.kind != record.OtherMemoryError || names == nil) {
			names = append(names, failure.name)
		}
	}
	return strings.Join(names, ", and ")
}

// ownFailure is the error that this container's work failed with, if its log has one.
func (f *facts) ownFailure() *failure {
	survived := f.end.Outcome == record.Succeeded &&
		(f.Job.Framework == "" || f.role.RunsUserMain) // the program went on, or only printed the words
	for i, failure := range failures {
		if f.logged(failure.kind) && !survived && !f.mayBeQuoted(failure.kind) {
			return &failures[i]
		}
	}
	return nil
}

// mayBeQuoted is true of an error in a master's log that may be another container's.
func (f *facts) mayBeQuoted(kind record.Error) bool {
	heardOfNone := f.end.Log != nil && !f.logged(record.RelayedError)
	switch {
	case !f.role.IsMaster || heardOfNone || kind == record.ResultError:
		return false
	case kind == record.HeapError:
		return !f.fullGCWithin(afterShutdownHooks) && !f.endedByOOMHook()
	case kind == record.DirectError:
		return f.nonHeapPeak < cmp.Or(f.Job.MaxDirectBytes, f.Job.MaxHeapBytes, math.MaxUint64)
	case kind == record.MetaspaceError:
		return f.Job.MaxMetaspaceBytes == 0 || f.lastJVM.Metaspace < f.Job.MaxMetaspaceBytes/10*9
	}
	return true
}

func (f *facts) workFailed() bool {
	return f.logged(record.TaskError) || f.logged(record.RelayedError) || f.ownFailure() != nil
}

// hitPythonLimit reports whether an allocation failed under the limit that the framework puts on Python workers.
func (f *facts) hitPythonLimit(failure *failure) bool {
	inPython := failure.kind == record.PythonError ||
		failure.kind == record.NativeError && f.parts.Python > 0 && f.end.Outcome != record.Failed
	return inPython && framework.PythonLimitBytes(f.Job) > 0
}

func (f *facts) cureFor(failure *failure) string {
	if f.hitPythonLimit(failure) {
		return ""
	}
	return failure.cure
}

func (f *facts) describeFailure(failure *failure) string {
	text, more := "Its log has "+failure.name, failure.more
	if bytes := f.log.FailedBytes; bytes > 0 && bytes <= size.Max {
		text += ", on a request for " + size.Format(bytes)
	}
	switch {
	case f.hitPythonLimit(failure):
		more = framework.PySparkMemory + " is " + size.Format(framework.PythonLimitBytes(f.Job)) +
			". Spark divides that among the cores, and makes it each worker's limit on address space, " +
			"which a worker can reach while it holds far less."
	case more == ownLimit && f.exceededLimit():
		more = "It also held more than its size."
	case failure.kind == record.ThreadError:
		more = sentences(f.describeThreads(), more)
	}
	return sentences(text+".", more)
}
