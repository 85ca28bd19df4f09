// Package framework describes the frameworks that run on YARN, one in each file: how to recognise its containers,
// their roles, its settings, and how it adds up a container's size.
//
// It is pure. The recorder reads the job's files for it, and package diagnose chooses the sizes.
package framework

import (
	"slices"
	"sync"

	"yarnshim/internal/record"
)

// all is built once, and every caller shares its lists of roles.
var all = sync.OnceValue(func() []Framework {
	return []Framework{spark(), mapReduce(), tez(), flink(), samza(), dask()}
})

// Framework is all that yarnshim knows of one framework. The first group of fields is required.
type Framework struct {
	Name  string // as records store it
	Title string // as people write it
	Roles []Role
	// ReadJob fills in the job's name and settings, and may correct its role.
	ReadJob func(job *record.Job, p Process)
	// Settings puts a size in the framework's own keys. If it returns none, the advice is in plain sizes.
	Settings func(job record.Job, s Size) []Setting

	// FindRole recognises a framework that has no main classes. It returns "" for another's command line.
	FindRole func(args []string) string
	// JarVersion returns text that starts with the framework's version, if the jar's file name gives it.
	JarVersion func(name string) string
	// PrivateName says that a job's name may be a secret, and must stay out of the status that any user can see.
	PrivateName bool
	// ExitsZeroOnError says that a container exits with 0 even if its task or its application has failed.
	ExitsZeroOnError bool
	// OutOfMemoryStatus is the exit status that it gives after an OutOfMemoryError, if it has one.
	OutOfMemoryStatus int

	// MinHeapBytes is the smallest heap to advise, if the job's settings need more than any JVM does.
	MinHeapBytes     func(job record.Job) uint64
	MinOverheadBytes uint64 // the least non-heap memory to advise, beyond ExtraBytes
	JVMBytes         uint64 // what its JVM takes for code, classes and threads, if that is more than a small JVM's
	// ExtraBytes is what the framework adds to a container's request, on top of the heap and the overhead.
	ExtraBytes func(job record.Job) uint64
	// TaskDirectBytes is the part of the JVM's limit on direct buffers that is the job's to choose. Only a framework
	// whose ExtraBytes include the JVM's limits has it.
	TaskDirectBytes func(job record.Job) uint64
	// Request is what the job asked YARN for, if its settings say.
	Request func(job record.Job) []Share
	// Unless its log shows finished tasks, a container is advised to shrink only if it ran for MinRunTime or used
	// MinCPUTime.
	MinRunTime, MinCPUTime record.Millis

	// Option writes a setting as the framework's command line takes it. It returns "" for another's key.
	Option func(key, value string) string
	// SumsRequest says that no one setting gives the container's size, so the advice states the total.
	SumsRequest bool

	// These give remedies other than memory. Each returns the zero Setting if it has none for the job.
	FewerTasks, MorePartitions func(job record.Job) Setting
	SmallerSortBuffer          func(job record.Job) Setting
	// SkewRemedy says how to spread the data of one large partition.
	SkewRemedy string
}

// Process is what may be read of one of the job's processes. The job controls all of it, and it may hold secrets.
type Process struct {
	Args     []string
	ReadFile func(name string) string // from the container's working folder
	Getenv   func(name string) string
}

// argument returns the one that follows a flag, or "".
func (p Process) argument(flag string) string {
	if i := slices.Index(p.Args, flag); i >= 0 && i+1 < len(p.Args) {
		return p.Args[i+1]
	}
	return ""
}

// Master is the role of an application master that runs none of the user's code.
const Master = "master"

// Role is what a container does in its application. One setting sizes all the containers of a role.
type Role struct {
	Name        string   // as records store it
	Title       string   // in a sentence, after "the"
	MainClasses []string // any of these on a JVM's command line identifies it

	IsMaster        bool // it ends with the application, and its log quotes the errors of other containers
	RunsUserMain    bool // if YARN stops it, its work was not finished
	AlwaysExitsZero bool // even when its application fails
}

func master(mainClass string) Role {
	return Role{Name: Master, Title: "master", MainClasses: []string{mainClass}, IsMaster: true}
}

// Named returns the framework of a record. An empty or unknown name gives one with no roles and no keys.
func Named(name string) Framework {
	for _, f := range all() {
		if f.Name == name {
			return f
		}
	}
	return Framework{Name: name, Title: name}
}

// Role looks a role up. One that f lacks, as in a newer release's record, is taken from any framework that has it.
func (f Framework) Role(name string) Role {
	isWanted := func(r Role) bool { return r.Name == name }
	if i := slices.IndexFunc(f.Roles, isWanted); i >= 0 {
		return f.Roles[i]
	}
	for _, owner := range all() {
		if i := slices.IndexFunc(owner.Roles, isWanted); i >= 0 {
			return owner.Roles[i]
		}
	}
	return Role{Name: name}
}

// Recognise returns the job's framework, role, name and settings, if a process is a framework's.
func Recognise(p Process) (job record.Job, ok bool) {
	f, role := findRole(p.Args)
	if role == "" {
		return job, false
	}
	job = record.Job{Framework: f.Name, Role: role, Settings: map[string]string{}}
	keepOptions(&job, OverridingOptions, p.Getenv(OverridingOptions))
	f.ReadJob(&job, p)
	return job, true
}

// findRole takes the first main class, since the program's own arguments may name another.
func findRole(args []string) (Framework, string) {
	frameworks := all()
	for _, arg := range args {
		for _, f := range frameworks {
			for _, role := range f.Roles {
				if slices.Contains(role.MainClasses, arg) {
					return f, role.Name
				}
			}
		}
	}
	for _, f := range frameworks {
		if f.FindRole != nil && f.FindRole(args) != "" {
			return f, f.FindRole(args)
		}
	}
	return Framework{}, ""
}

// Option writes a setting as its framework's command line takes it, quoted for a shell.
func Option(key, value string) string {
	for _, f := range all() {
		if f.Option != nil && f.Option(key, value) != "" {
			return f.Option(key, value)
		}
	}
	return quote("-D" + key + "=" + value)
}
