package docs

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"yarnshim/internal/testutil/testenv"
)

func TestMain(m *testing.M) {
	testenv.Main(m, "yarnshim", "container-executor", "yarnshim-recorder", "yarnshim-policy")
}

// excuse says why a command is not run here, and which test does the same.
type excuse struct{ why, test string }

func runElsewhere() map[string]excuse {
	const needsDist, needsSystemd = "needs what make dist writes", "needs a running systemd"
	return map[string]excuse{
		"make dist":                           {"takes minutes", "TestEveryArchitecture"},
		"apt install ./yarnshim_*_amd64.deb":  {needsDist, "TestPackages"}, // with dpkg
		"dnf install ./yarnshim-*.x86_64.rpm": {needsDist, "TestPackages"}, // with rpm
		"tar xf yarnshim-*-linux-amd64.tar.gz && yarnshim-*/install.sh": {needsDist, "TestPackages"},
		"tar xf yarnshim-*-linux-amd64.tar.gz && yarnshim-*/bin/yarnshim doctor": {needsDist,
			"TestWhatStopsAnUpgradedNode"},
		"puppet module install yarnshim-yarnshim-*.tar.gz": {needsDist, "TestClass"},
		"spark-submit --name nightly-etl $(yarnshim advise --job nightly-etl hdfs:///yarnshim) etl.py": {"needs Spark",
			"TestAdviseRecurringJob"},
		"hdfs dfs -setfacl -m user:ana:r-x,default:user:ana:r-x /yarnshim/users/ana": {"needs HDFS",
			"TestAdviseRecurringJob"},
		"systemctl daemon-reload":                   {needsSystemd, "TestTheUnitsStart"},
		"systemctl restart hadoop-yarn-nodemanager": {needsSystemd, "TestContainersStayGuarded"},
	}
}

// startsTests tells a command that is itself a test. TestNamesExist checks that it would find something to run.
func startsTests(line string) bool {
	return !slices.ContainsFunc(calls(line), func(words []string) bool {
		return !regexp.MustCompile(
			`^(go test|go run \./e2e/\S+|make (demo|test\S*|bench\S*|soak|lint))( |$)`).MatchString(
			strings.Join(words, " "))
	})
}

func (c command) runsHere() bool {
	_, excused := runElsewhere()[c.line]
	return !excused && !startsTests(c.line)
}

// scene has the scripts that come before and after an example, where the usual node and a status of 0 are not enough.
type scene struct{ before, after string }

func scenes() map[string]scene {
	const isAPage = ` | grep -qi '^<!doctype html'`
	const admitsYarn = `yarnshim conf get /etc/hadoop/conf/container-executor.cfg yarnshim/nodemanager.user | grep -x yarn`
	return map[string]scene{
		"../README.md#use":            {after: `test -e trained`},
		"sizing.md#yarnshim-run":      {after: `test -e trained`},
		"explain.md#yarnshim-explain": {after: `head -1 why.html` + isAPage},
		"report.md#yarnshim-report":   {after: `head -1 week.html` + isAPage},
		"monitoring.md#metrics": {after: `grep -q '^yarnshim_held_bytes [1-9]' /var/lib/node_exporter/yarnshim.prom
			systemctl is-enabled yarnshim-metrics`},
		"install.md#2-observe": {
			before: `yarnshim conf disable; chown root: $EXECUTOR; chmod 755 $EXECUTOR; rm /usr/lib/hadoop-yarn/lib/*.jar`,
			after: `yarnshim doctor --classpath '/usr/lib/hadoop-yarn/lib/*' | grep 'OK *trial .* was observed'
				yarnshim doctor --no-trial | grep 'OK *recorder'; ` + admitsYarn + `
				grep KillMode=process /etc/systemd/system/hadoop-yarn-nodemanager.service.d/*.conf; systemctl is-enabled yarnshim`,
		},
		"install.md#3-enforce": {
			before: `hdfs dfs -text '/yarnshim/records/*/node*' >/var/spool/yarnshim/all.jsonl; runuser -u yarnshim yarnshim archive`,
			after: `cd /etc/hadoop/conf; yarnshim conf get container-executor.cfg yarnshim/mode | grep -x enforce
				yarnshim conf get yarn-site.xml yarn.nodemanager.container-monitor.process-tree.class | grep -x yarnshim.ProcessTree`,
		},
		"upgrading.md#back-to-the-first-release": {
			before: `yarnshim conf set /etc/hadoop/conf/container-executor.cfg yarnshim/{lend,overcommit}.ratio=2
				yarnshim conf enable --user yarn; ` + admitsYarn,
			after: `test "$(grep -c '^nodemanager.user\|^pids.limit\|^lend\|^overcommit' \
				/etc/hadoop/conf/container-executor.cfg)" = 0; yarnshim conf disable`,
		},
		"install.md#5-go-back": {
			before: `yarnshim conf enable`,
			after:  `test "$(cat /etc/hadoop/conf/* | grep -c 'yarnshim\.[A-Z]\|conf enable')" = 0; test ! -L /usr/lib/hadoop-yarn/lib/yarnshim-plugin.jar`,
		},
		"archive.md#the-archive": {
			before: `hdfs dfs -text '/yarnshim/records/*/node*' >/var/spool/yarnshim/all.jsonl; rm -r $HDFS/yarnshim`,
			after:  `test -d $HDFS/yarnshim/records; test ! -e $HDFS/yarnshim/records/day=2026-03-01`,
		},
		"archive.md#the-timer": {
			before: `rm -r $HDFS/yarnshim; groupadd --force operators`,
			after:  `runuser -u yarnshim -- yarnshim archive --to hdfs:///yarnshim; test "$(stat -c '%a %G' $HDFS/yarnshim)" = '750 operators'`,
		},
		"archive.md#when-something-fails": {
			before: `yarnshim report hdfs:///yarnshim >whole; echo >$HDFS/yarnshim/containers/day=2026-03-01/node7_0.jsonl.gz`,
			after:  `yarnshim report hdfs:///yarnshim | diff whole -`,
		},
	}
}

// TestCommandsRun runs each example on a node of its own. Every command must exit with 0, and print what the page
// shows.
func TestCommandsRun(t *testing.T) {
	for _, e := range examples(t) {
		if !slices.ContainsFunc(e.commands, command.runsHere) {
			continue
		}
		onMachine(t, e.name, func(m machine) {
			m.furnish()
			m.sh(scenes()[e.name].before)
			for _, c := range e.commands {
				if c.runsHere() {
					m.follow(c)
				}
			}
			m.sh(scenes()[e.name].after)
		})
	}
}

func (m machine) follow(c command) {
	m.t.Log("runs", c.place, c.line)
	if address := regexp.MustCompile(`^serve (http://127\.0\.0\.1:\S+)`).FindStringSubmatch(c.remark); address != nil {
		testenv.Contains(m.t, m.served(c.line, address[1]), "yarnshim_held_bytes")
	} else if printed := m.sh(c.line); c.output != "" && !agrees(c.output, printed) {
		m.t.Errorf("%s shows:\n%s\nbut %s prints:\n%s", c.place, c.output, c.line, printed)
	}
}

// agrees compares words, so that a page may wrap lines. Any date, time of day or line number matches another,
// and "…" matches anything.
func agrees(shown, printed string) bool {
	varying := regexp.MustCompile(` \d{4}-\d\d-\d\d| \d\d:\d\d(:\d\d)?|\.xml:\d+`)
	words := func(text string) string {
		return varying.ReplaceAllString(" "+strings.Join(strings.Fields(text), " ")+" ", " ANY")
	}
	return regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(words(shown)), " … ", " (.* )?") +
		"$").MatchString(words(printed))
}

func TestAgreement(t *testing.T) {
	const printed = "12:00:00  3 running\nheld 7 GB after 0:01:44\n"
	for shown, want := range map[string]bool{
		"09:30:00 3 running held\n7 GB after 0:01:44": true, "… held 7 GB …": true,
		"… held 8 GB …": false, "12:00:00 3 running": false, "… after 0:01:45": false,
	} {
		if agrees(shown, printed) != want {
			t.Errorf("%q: want %v", shown, want)
		}
	}
}

// TestNothingListedIsGone keeps a scene from lapsing in silence when its heading changes.
func TestNothingListedIsGone(t *testing.T) {
	shown := map[string]bool{}
	for _, e := range examples(t) {
		shown[e.name] = true
		for _, c := range e.commands {
			shown[c.line] = true
		}
	}
	for _, name := range slices.AppendSeq(slices.Collect(maps.Keys(scenes())), maps.Keys(runElsewhere())) {
		if !shown[name] {
			t.Errorf("no page has %q", name)
		}
	}
}
