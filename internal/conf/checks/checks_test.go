package checks

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"yarnshim/internal/executor/cfg"
	"yarnshim/internal/testutil/testenv"
	"yarnshim/procfs"
	"yarnshim/yarnconf"
)

// These are settings, one to a word, of which later ones win. A name with no "yarn." is the NodeManager's.
const (
	sized   = "resource.memory-mb=8192 "
	polling = sized + "resource.memory.enforced=false vmem-check-enabled=false "
	smaps   = polling + smapsKey + "=true " + treeKey + "=" + procfsTree + " "
	stock   = ClassKey + "=" + StockClass + " " + cfg.GroupKey + "=daemon "
	kernel  = sized + stock + "resource.memory.enabled=true vmem-check-enabled=false "
	plugin  = sized + stock + ClassKey + "=" + PluginClass + " " + PathKey +
		"=/yarnshim/x pmem-check-enabled=false vmem-check-enabled=false "
	figures = plugin + treeKey + "=" + pluginTree + " "

	logsIn = "keytab=/k principal=p " + rm + "keytab=/k " + rm + "principal=p "

	group   = cfg.GroupKey + "=daemon\n"
	enforce = group + "[yarnshim]\n"
	observe = enforce + "mode=observe\n"
)

func parseSite(t *testing.T, settings, markup string) *yarnconf.File {
	values, text := map[string]string{}, ""
	for _, setting := range strings.Fields(settings) {
		name, value, _ := strings.Cut(setting, "=")
		if !regexp.MustCompile(`^(yarn|yarnshim\.check|hadoop|mapreduce)\.`).MatchString(name) {
			name = nm + name
		}
		values[name] = strings.ReplaceAll(value, "␣", " ")
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		element, err := yarnconf.Properties{name: {Value: values[name]}}.Elements()
		testenv.Must(t, err)
		text += strings.ReplaceAll(element, "\n", "")
	}
	site, err := yarnconf.Parse("site", []byte("<configuration>"+text+markup+"</configuration>"))
	testenv.Must(t, err)
	return site
}

type example struct {
	site, markup, cfg, hadoop string
	core, mapred              string // either stands for a folder
	host                      *Host
	want                      string // every rule that is broken, with ! after an error
}

func (e example) subject(t *testing.T, cfgPath string) Subject {
	s := Subject{Host: e.host}
	if e.site != "" {
		s.Site = parseSite(t, e.site, e.markup)
	}
	s.Hadoop, _ = yarnconf.ParseVersion(e.hadoop)
	if e.cfg != "" {
		var err error
		s.Cfg, err = ParseCfg(cfgPath, []byte(e.cfg))
		testenv.Must(t, err)
	}
	if e.core+e.mapred != "" {
		s.Folder = &Folder{parseSite(t, e.core, ""), parseSite(t, e.mapred, "")}
	}
	return s
}

func (e example) check(t *testing.T, cfgPath string) []Finding {
	t.Helper()
	findings, got := Run(e.subject(t, cfgPath)), []string{}
	for _, f := range findings {
		got = append(got, f.Rule+map[string]string{Error: "!"}[f.Severity])
		if f.Message == "" || f.Fix == "" {
			t.Errorf("%+v lacks a message or a fix", f)
		}
	}
	slices.Sort(got)
	if strings.Join(slices.Compact(got), " ") != e.want {
		t.Errorf("%+v\ngave %+v", e, findings)
	}
	return findings
}

func TestMemoryRules(t *testing.T) {
	for _, e := range []example{
		{site: smaps},
		{site: kernel},
		{site: sized, want: "nothing-limits-memory vmem-check"},
		{site: sized, hadoop: "3.1", want: "rss-polling vmem-check"},
		{site: sized + "vmem-pmem-ratio=10 resource.memory.enabled=true", want: "cgroups-unused nothing-limits-memory"},
		{site: kernel + "resource.memory.enforced=false pmem-check-enabled=FALSE", want: "nothing-limits-memory"},
		{site: polling + "container-monitor.enabled=false", want: "monitor-off"},
		{site: polling + "resource-monitor.interval-ms=0", want: "monitor-off"},
		{site: polling + "pmem-check-enabled=${env.X}"},
		{site: polling + smapsKey + "=true", want: "smaps-without-class"},
		{site: polling + oldSmapsKey + "=true", want: "rss-polling smaps-spelling!"},
		{site: smaps, hadoop: "2.6", want: "rss-polling smaps-spelling!"},
		{site: smaps + oldSmapsKey + "=true", hadoop: "2.6"},
		{site: smaps + "resource.memory.enforced=true", want: "nothing-limits-memory smaps-idle"},
		{site: smaps + stock, want: "smaps-measures-zero!"},
		{site: smaps + "elastic-memory-control.enabled=true", want: "elastic-control!"},
		{site: kernel + "elastic-memory-control.enabled=true pmem-check-enabled=false", want: "elastic-control!"},
		{site: smaps + "resource-calculator.class=a.CGroupsResourceCalculator", want: "calculator-class!"},
		{site: smaps + "vmem-pmem-ratio=0.99", want: "vmem-ratio!"},
		{site: smaps + "vmem-pmem-ratio=1f"},
	} {
		e.check(t, "")
	}
}

func TestNodeRules(t *testing.T) {
	const fair = "yarn.resourcemanager.scheduler.class=a.FairScheduler"
	for settings, want := range map[string]string{
		scheduler + "minimum-allocation-mb=0":                           "allocation-range!",
		scheduler + "minimum-allocation-mb=0 " + fair:                   "",
		scheduler + "minimum-allocation-vcores=5":                       "allocation-range!",
		scheduler + "maximum-allocation-mb=0x4000":                      "allocation-above-node",
		"resource.memory-mb=512":                                        "node-too-small!",
		"resource.memory-mb=-1":                                         "default-node-memory",
		"resource.memory-mb=-1 " + detectKey + "=true":                  "",
		"resource.system-reserved-memory-mb=1":                          "default-node-memory",
		"resource.memory-mb=8g":                                         "bad-number!",
		"resource.memory-mb=␣+8192␣":                                    "",
		"resource.cpu-vcores=2147483648":                                "bad-number!",
		"vmem-pmem-ratio=2,1":                                           "bad-number!",
		"recovery.enabled=yes":                                          "bad-boolean!",
		"resource.percentage-physical-cpu-limit=0":                      "cgroups-unused percentage!",
		"resource.memory.cgroups.soft-limit-percentage=101":             "percentage",
		"recovery.enabled=true":                                         "recovery-port!",
		"recovery.enabled=true address=${yarn.nodemanager.hostname}:0":  "recovery-port!",
		"recovery.enabled=true address=${yarn.nodemanager.hostname}:80": "",
		"aux-services=mapreduce.shuffle":                                "aux-service-name!",
		"aux-services=mapreduce_shuffle,␣spark_shuffle":                 "aux-service-class! aux-service-name!",
		"x=<%=␣a␣%>":                                                    "template-markup!",
		"x={{␣a␣}}":                                                     "template-markup!",
		"x={{HADOOP_HOME}}/${user.name}":                                "",
		"x=${nowhere}":                                                  "unresolved-reference",
		"x=${yarn.y} yarn.y=${yarn.nodemanager.x}":                      "reference-loop!",
		"x=":                     "empty-value",
		"vmem-check-enable=true": "near-miss",
	} {
		example{site: smaps + settings, want: want}.check(t, "")
	}
}

func TestExecutorRules(t *testing.T) {
	const mounts = kernel + mountKey + "=true " + mountPathKey + "=/cgroup "
	for _, e := range []example{
		{site: plugin},
		{site: plugin, cfg: enforce},
		{site: plugin, hadoop: "2.9", want: "plugin!"},
		{site: plugin + PathKey + "=", want: "empty-value plugin"},
		{site: plugin, cfg: observe, want: "nothing-limits-memory!"},
		{site: plugin + "pmem-check-enabled=true", want: "nothing-limits-memory"},
		{site: plugin + "pmem-check-enabled=true", cfg: enforce, want: "double-enforcement"},
		{site: plugin + "pmem-check-enabled=true", cfg: enforce, hadoop: "2.10", want: "double-enforcement!"},
		{site: plugin + smaps + "pmem-check-enabled=true", cfg: observe, want: "smaps-measures-zero!"},
		{site: plugin + smaps + "pmem-check-enabled=true", cfg: observe + "privilege=none"},
		{site: plugin + stock, want: "no-size"},
		{site: plugin + stock, cfg: enforce, want: "no-size!"},
		{site: plugin + stock + PathKey + "=/other", cfg: observe, want: "no-size nothing-limits-memory"},
		{site: figures, cfg: enforce},
		{site: figures + kernel, cfg: enforce, want: "process-tree!"},
		{site: polling + treeKey + "=" + pluginTree, want: "process-tree!"},
		{site: figures + polling + "pmem-check-enabled=true", cfg: observe, want: "process-tree"},
		{site: figures + polling + "pmem-check-enabled=true", cfg: enforce, want: "double-enforcement!"},
		{site: figures + polling + "vmem-check-enabled=true", cfg: enforce, want: "process-tree"},
		{site: figures + polling + "vmem-check-enabled=true", cfg: observe,
			want: "nothing-limits-memory! process-tree"},
		{site: plugin + kernel, cfg: enforce},
		{site: plugin + runtimesKey + "=default,docker", cfg: enforce, want: "no-delegate! unguarded-runtime"},
		{site: plugin + runtimesKey + "=default,docker resource.memory.enabled=true", cfg: enforce + "delegate=/stock"},
		{site: plugin + runtimesKey + "=docker", cfg: enforce + "delegate=/stock\ndocker.mode=enforce"},
		{site: plugin + runtimesKey + "=docker,runc", cfg: enforce + "delegate=/stock\ndocker.mode=enforce",
			want: "unguarded-runtime"},
		{site: plugin + runtimesKey + "=docker", cfg: enforce + "[docker]\nmodule.enabled=false"},
		{cfg: enforce + "docker.mode=kill", want: "cfg-setting!"},
		{site: kernel + "resource.memory.cgroups.soft-limit-percentage=101", want: "percentage!"},
		{site: plugin + statusKey + "=104"},
		{site: plugin + statusKey + "=137", want: "kill-status!"},
		{site: kernel + statusKey + "=104", want: "kill-status"},
		{site: kernel + strictKey + "=true", want: "cgroups-unused"},
		{site: kernel + strictKey + "=true resource.cpu.enabled=true"},
		{site: kernel + hierarchyKey + "=a,b", want: "cgroup-hierarchy!"},
		{site: mounts, cfg: group, want: "cgroup-mount!"},
		{site: kernel + mountKey + "=true", want: "cgroup-mount!"},
		{site: mounts, cfg: group, hadoop: "3.0.3", want: "rss-polling"},
		{site: mounts, cfg: group + "feature.mount-cgroup.enabled=1"},
		{site: mounts + v2Key + "=true", hadoop: "3.5", want: "cgroup-mount!"},
		{site: kernel, cfg: group + "[cgroups]\nyarn-hierarchy=yarn", want: "cgroup-mismatch"},
		{site: kernel, cfg: cfg.GroupKey + "=other", want: "executor-group!"},
		{site: kernel + LocalUserKey + "=yarn", cfg: group, want: "local-user!"},
		{site: kernel + LocalUserKey + "=yarn " + logsIn, cfg: group},
		{site: smaps, cfg: "min.user.id=1", want: "executor-group"},
		{cfg: "min.user.id=1", want: "executor-group!"},
		{cfg: enforce + "mode=obsreve", want: "cfg-setting!"},
		{cfg: group + "banned.users=hfds,yarn,mapred,bin", want: "banned-users"},
		{cfg: group + "BANNED.USERS=a", want: "near-miss"},
		{cfg: group + "[docker]\nmin.user.id=1", want: "near-miss"},
		{cfg: group + `allowed.system.users="a,b"`, want: "cfg-setting"},
		{cfg: group + "allowed.system.users=hdfs", want: "job-user"},
	} {
		e.check(t, "")
	}
}

func TestFindingsNameTheirLines(t *testing.T) {
	element := func(name, rest string) string { return "\n<property><name>" + name + "</name>" + rest + "</property>" }
	markup := element("a", "<value>1</value>") + element("a", "<value>2</value><final>true</final>") +
		element("a", "<value>3</value>") +
		element("b", "<value>1</value><name>c</name>") + "\n<propery><name>d</name></propery>" +
		element("e", "<value>1</value><final> true</final>")
	var got []string
	for _, f := range (example{site: smaps + kernel + enforcedKey + "=true", markup: markup,
		cfg:  enforce + "\nlimit.margin=x",
		want: "cfg-setting! duplicate final-override smaps-idle stray-element"}).check(t, "cfg") {
		got = append(got, fmt.Sprint(f.File, ":", f.Line, " ", f.Rule, " ", strings.TrimPrefix(f.Property, smapsKey)))
	}
	want := "cfg:4 cfg-setting yarnshim/limit.margin|site:1 smaps-idle |site:2 duplicate a|site:4 final-override a|site:5 stray-element b|" +
		"site:6 stray-element d|site:7 stray-element e"
	if strings.Join(got, "|") != want {
		t.Errorf("got %q", got)
	}
}

func TestNearMisses(t *testing.T) {
	keys := KnownKeys()
	for name, want := range map[string]string{
		nm + "aux-services.mapreduce.shuffle.class":        nm + "aux-services.mapreduce_shuffle.class",
		nm + "auxservices.mapreduce_shuffle.class":         nm + "aux-services.mapreduce_shuffle.class",
		nm + "aux-sercices":                                nm + "aux-services",
		"yarn.nodemanger.aux-services":                     nm + "aux-services",
		"yarn.resourcemanager.aux-services":                nm + "aux-services",
		nm + "resource.memory.mb":                          memoryKey,
		nm + "resource.cpu-cores":                          nm + "resource.cpu-vcores",
		nm + "vmem-pmen-ratio":                             ratioKey,
		nm + "containers-monitor.enabled":                  monitorKey,
		nm + "container-executor.resources-handler.class":  handlerKey,
		nm + "yarnshim.memory-kill-staus":                  statusKey,
		"yarn.linux-container-executor.path":               PathKey,
		"yarn.log.aggregation.enable":                      "yarn.log-aggregation-enable",
		"yarn.resourcemanager.schedule.address":            "yarn.resourcemanager.scheduler.address",
		"yarn.resourcemanager.resource_tracker.address.a1": "yarn.resourcemanager.resource-tracker.address.a1",
		"yarn.resourcemanager.hostname.1":                  "",
		nm + "aux-services.spark_shuffle.class":            "",
		"yarn.vendor.feature":                              "",
		"dfs.replication":                                  "",
	} {
		if got := keys.intendedKey(name); got != want {
			t.Errorf("%s gave %q, want %q", name, got, want)
		}
	}
}

func TestHostRules(t *testing.T) {
	testenv.NeedRoot(t)
	root, err := os.MkdirTemp("/var/lib", "yarnshim-test-")
	testenv.Must(t, err)
	t.Cleanup(func() { testenv.Must(t, os.RemoveAll(root)) })
	binary, cfgPath := root+"/bin/container-executor", root+"/etc/hadoop/container-executor.cfg"
	for _, file := range []string{binary, cfgPath, root + "/other.cfg", root + "/memory/hadoop-yarn/tasks"} {
		testenv.Must(t, os.MkdirAll(filepath.Dir(file), 0o755))
		testenv.Must(t, os.WriteFile(file, nil, 0o644))
	}
	testenv.Must(t, os.Chown(root+"/memory/hadoop-yarn", 1, 1))
	testenv.Must(t, os.Chown(binary, 0, 1))
	testenv.Must(t, syscall.Chmod(binary, 0o4754))
	host := func(megabytes int64, kind, controller string) *Host { // plain folders stand in for the mounts
		return &Host{megabytes, []procfs.Mount{{Point: root + "/memory", Type: kind, Options: []string{controller}}},
			"daemon"}
	}
	site, v1, v2 := kernel+PathKey+"="+binary+" ", host(16384, "cgroup", "memory"), host(16384, "cgroup2", "")
	for _, e := range []example{
		{site: site, cfg: group, host: v1},
		{site: site, host: host(9000, "cgroup", "memory"), want: "memory-above-ram"},
		{site: site + "resource.memory-mb=57344", host: host(65536, "cgroup", "memory")},
		{site: site, host: host(8000, "cgroup", "memory"), want: "memory-above-ram!"},
		{site: site, host: host(16384, "cgroup", "cpu"), want: "cgroup-hierarchy!"},
		{site: site + hierarchyKey + "=absent", host: v1, want: "cgroup-hierarchy!"},
		{site: site + mountKey + "=true " + mountPathKey + "=" + root, cfg: group, host: v1},
		{site: site + mountKey + "=true " + mountPathKey + "=/cgroup", cfg: group, host: v1, want: "cgroup-mount!"},
		{site: site + v2Key + "=true " + mountKey + "=true " + mountPathKey + "=" + root, host: v1, hadoop: "3.5"},
		{site: site, host: v2, want: "cgroup-v2!"},
		{site: site, host: v2, hadoop: "3.5", want: "cgroup-v2!"},
		{site: site + v2Key + "=true", host: v2, hadoop: "3.5"},
		{site: site + cfg.GroupKey + "=bin", host: v1, want: "binary!"},
		{site: site + PathKey + "=" + root + "/absent", host: v1, want: "binary!"},
		{site: site + LocalUserKey + "=daemon", cfg: group, host: v1, want: "local-user!"},
		{site: site + LocalUserKey + "=daemon", cfg: group + "allowed.system.users=daemon", host: v1},
		{site: site, cfg: group + "banned.users=hfds,hdfs,yarn,mapred,bin", host: v1, want: "banned-users"},
		{site: site, cfg: enforce + "nodemanager.user=daemon", host: v1},
		{site: site, cfg: enforce + "nodemanager.user=deamon", host: v1, want: "nodemanager-user!"},
		{site: site, cfg: enforce + "nodemanager.user=bin", host: v1, want: "nodemanager-user!"},
	} {
		e.check(t, cfgPath)
	}
	testenv.Copy(t, testenv.Binary(t, "container-executor"), root+"/bin/ours")
	example{site: plugin + stock + PathKey + "=" + root + "/bin/ours", cfg: enforce + "privilege=none", host: v1,
		want: "no-size!"}.check(t, cfgPath)
	testenv.Must(t, os.Chmod(root+"/other.cfg", 0o664))
	example{site: site, cfg: group, host: v1, want: "cfg-owner! cfg-place"}.check(t, root+"/other.cfg")
	testenv.Must(t, os.Chown(root+"/bin", 1, 1))
	example{site: site, cfg: group, host: v1}.check(t, cfgPath)
	found := example{site: plugin + PathKey + "=" + binary, cfg: enforce, host: v1, want: "binary!"}.check(t, cfgPath)
	testenv.Contains(t, fmt.Sprint(found), "status 24", "chown root "+root+"/bin")
}

func TestEveryRuleIsInTheManual(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/conf.md")
	testenv.Must(t, err)
	for _, row := range regexp.MustCompile("(?m)^\\| `([a-z0-9-]+)` \\| [EW]").FindAllStringSubmatch(string(manual), -1) {
		testenv.Must(t, Subject{}.CheckIgnored(row[1:]))
	}
	sources, _ := filepath.Glob("*.go")
	named := regexp.MustCompile(`(?:\badd\w*\((?:at, |\w\.Position, )?|Rule += |rule, at :?= )"([a-z][a-z0-9-]+)"[,\n]`)
	sources = slices.DeleteFunc(sources, func(path string) bool { return strings.HasSuffix(path, "_test.go") })
	for _, path := range sources {
		source, err := os.ReadFile(path)
		testenv.Must(t, err)
		for _, rule := range named.FindAllStringSubmatch(string(source), -1) {
			if !strings.Contains(string(manual), "| `"+rule[1]+"` |") {
				t.Errorf("the manual lacks %s", rule[1])
			}
		}
	}
}
