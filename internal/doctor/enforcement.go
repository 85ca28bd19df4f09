package doctor

import (
	"archive/zip"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"yarnshim/internal/guard"
	"yarnshim/internal/install"
)

const (
	classKey    = "container-executor.class"
	pluginClass = "yarnshim.Executor"
	stockClass  = "org.apache.hadoop.yarn.server.nodemanager.LinuxContainerExecutor"
)

func (e *exam) checkPlugin() {
	if e.site == nil {
		return
	}
	switch class := e.site.get(classKey); {
	case class == pluginClass:
		e.checkJar()
	case class == stockClass:
		e.add("plugin", warning, "without the plugin, a memory kill is reported as 104 and not -104, and a resize is missed", e.site.fix(classKey, pluginClass))
	case class == "" || strings.HasSuffix(class, ".DefaultContainerExecutor"):
		e.add("plugin", fault, "the NodeManager uses DefaultContainerExecutor, which never calls yarnshim", e.site.fix(classKey, pluginClass))
	default:
		e.add("plugin", warning, fmt.Sprintf("the NodeManager uses the class %q, which may not call yarnshim", class), e.site.fix(classKey, pluginClass))
	}
}

func (e *exam) checkJar() {
	classPath, severity := e.ClassPath, fault
	if classPath == "" && e.daemon != nil {
		classPath = e.daemon.classPath
	}
	if classPath == "" && e.binary != nil { // a guess, from the layouts of Apache's tarball and Bigtop's packages
		home := cmp.Or(os.Getenv("HADOOP_YARN_HOME"), filepath.Join(e.binary.Path, "../.."))
		classPath, severity = home+"/share/hadoop/yarn/lib/*:"+home+"/lib/*:"+os.Getenv("HADOOP_CLASSPATH"), warning
	}
	folder := "FOLDER"
	for _, entry := range filepath.SplitList(classPath) {
		jars := []string{entry}
		if dir, wild := strings.CutSuffix(entry, "/*"); wild {
			jars, _ = filepath.Glob(dir + "/*yarnshim*.jar")
			if folder == "FOLDER" || strings.HasSuffix(dir, "yarn/lib") {
				folder = install.Quote(dir + "/")
			}
		}
		if i := slices.IndexFunc(jars, hasPlugin); i >= 0 {
			e.pass("plugin", jars[i])
			return
		}
	}
	message := "the plugin is not on the NodeManager's class path, so it cannot start"
	if severity == warning {
		message = "the plugin is not in Hadoop's usual folders; give --classpath, or start the NodeManager, to be sure"
	}
	e.add("plugin", severity, message, "install -m 644 yarnshim-plugin.jar "+folder)
}

func hasPlugin(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	jar, err := zip.OpenReader(path)
	if err != nil {
		return false
	}
	defer jar.Close()
	return slices.ContainsFunc(jar.File, func(f *zip.File) bool { return f.Name == "yarnshim/Executor.class" })
}

// checkEnforcement asks whether exactly one thing limits memory.
func (e *exam) checkEnforcement() {
	if e.site == nil || e.settings == nil {
		return
	}
	s := e.site
	h := hadoopLimits{
		enforced: s.on("resource.memory.enforced", true), cgroups: s.on("resource.memory.enabled", false),
		elastic: s.on("elastic-memory-control.enabled", false), physical: s.on("pmem-check-enabled", true),
	}
	if s.get(classKey) != pluginClass && (!h.cgroups || !h.enforced) {
		severity := map[guard.Mode]Severity{guard.Enforce: fault, guard.Observe: warning}[e.settings.Mode]
		e.add("enforcement", severity, "neither the plugin nor a memory cgroup gives yarnshim a container's size", s.fix(classKey, pluginClass))
	}
	if e.settings.Mode == guard.Observe {
		e.checkObserving(h)
	} else {
		e.checkEnforcing(h)
	}
}

// hadoopLimits are the switches of Hadoop's own enforcement.
type hadoopLimits struct{ enforced, cgroups, elastic, physical bool }

func (e *exam) checkEnforcing(h hadoopLimits) {
	severity, when := fault, ""
	if h.enforced && !h.elastic {
		severity, when = warning, " before Hadoop 3.2" // which skips its polling then
	}
	for _, key := range []string{"pmem-check-enabled", "vmem-check-enabled"} {
		if e.site.on(key, true) {
			e.add("enforcement", severity, "Hadoop's own "+key+" is on beside mode = enforce, and kills healthy jobs"+when, e.site.fix(key, "false"))
		}
	}
	if h.elastic {
		e.add("enforcement", fault, "elastic memory control is on beside mode = enforce", e.site.fix("elastic-memory-control.enabled", "false"))
	}
	e.pass("enforcement", fmt.Sprintf("yarnshim enforces, with accounting = %s", e.settings.Accounting))
}

func (e *exam) checkObserving(h hadoopLimits) {
	const fix = "set mode = enforce in the cfg"
	switch {
	case h.elastic || h.cgroups && h.enforced || h.physical && !h.enforced:
		e.pass("enforcement", "yarnshim observes, and Hadoop enforces")
	case h.physical:
		e.add("enforcement", warning, "yarnshim only observes, and from Hadoop 3.2 nothing limits memory with these settings",
			fix+", or "+e.site.fix("resource.memory.enforced", "false"))
	default:
		e.add("enforcement", fault, "nothing limits memory: yarnshim only observes, and Hadoop's checks are off", fix)
	}
}
