// Package checks finds what is wrong with yarn-site.xml and container-executor.cfg.
// docs/conf.md lists the rules.
package checks

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"yarnshim/internal/executor/install"
	"yarnshim/yarnconf"
)

// The severities. An error stops a daemon or its containers, or defeats what the file plainly means to do.
const (
	Error   = "error"
	Warning = "warning"
)

// errorIf gives a severity.
func errorIf(isError bool) string {
	if isError {
		return Error
	}
	return Warning
}

// Finding is one thing that is wrong.
type Finding struct {
	Rule     string `json:"rule"`
	Severity string `json:"severity"`
	Property string `json:"property"`
	File     string `json:"file"`
	Line     int    `json:"line"` // 0 if no line is the cause, as for a default
	Message  string `json:"message"`
	Fix      string `json:"fix"`
	Default  bool   `json:"default"` // a remark on a default of Hadoop's, and not a mistake in the file
	Fixable  bool   `json:"fixable"` // the fix is certain, so Repair makes it

	fixes []fix
}

// HasError reports whether any finding is an error.
func HasError(findings []Finding) bool {
	return slices.ContainsFunc(findings, func(f Finding) bool { return f.Severity == Error })
}

// Subject is what is checked. A rule that needs something absent is skipped.
type Subject struct {
	Site   *yarnconf.File
	Cfg    *Cfg
	Folder *Folder
	Hadoop yarnconf.Version // the zero value stands for a current one
	Host   *Host
	// Env reads the NodeManager's environment, or is nil. No rule rests on a value whose references need more.
	Env func(name string) (string, bool)
}

// Run applies every rule. It returns errors, then warnings, then remarks on defaults, each in the order of their lines.
func Run(s Subject) []Finding {
	findings := applyRules(s)
	keepHarmlessFixes(s, findings)
	return findings
}

func applyRules(s Subject) []Finding {
	c := newChecker(s)
	if s.Site != nil {
		c.run(c.strayElements, c.eachDefinition, c.eachValue, c.sizes, c.recoveryPort, c.auxServices, c.misspeltKeys,
			c.classNames, c.highAvailability, c.zooKeeper, c.wildcardAddresses, c.kerberosLogin,
			c.serverKeytabs, c.unsetTracker, c.asJob(c.masterFits), c.asJob(c.containersFit), c.asJob(c.whitelist),
			c.asJob(c.shuffle), c.memoryIsLimited, c.smaps,
			c.hadoopEnforcement, c.cgroups, c.yarnshim, c.siteMatchesCfg, c.sharingSite, c.cfgKeysInSite)
	}
	if s.Cfg != nil {
		c.run(c.cfgFaults, c.cfgSpelling, c.bannedUsers, c.userKeySpelling, c.sharingMode, c.afterWithoutRatio,
			c.ourKeysOutsideSection, c.ratiosAsPercentages, c.minutesAsMilliseconds)
	}
	if s.Host != nil {
		c.run(c.hostMemory, c.hostCgroups, c.hostExecutor, c.hostUsers, c.hostNodeManagerUser)
	}
	slices.SortStableFunc(c.findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.rank(), b.rank()), cmp.Compare(b.File, a.File), cmp.Compare(a.Line, b.Line))
	})
	return c.findings
}

func (f Finding) rank() int {
	switch {
	case f.Severity == Error:
		return 0
	case !f.Default:
		return 1
	}
	return 2
}

// Enforcement applies only the rules that ask whether exactly one thing limits memory on a node
// that is known to run yarnshim. It needs both files.
func Enforcement(s Subject) []Finding {
	c := newChecker(s)
	c.usesYarnshim = true
	c.run(c.memoryIsLimited, c.smapsUnderSetuid, c.sizeSource, c.processTree, c.doubleEnforcement)
	return c.findings
}

type checker struct {
	Subject
	expander     *yarnconf.Expander // its file is yarn-site.xml, over core-site.xml if that is given
	findings     []Finding
	services     []string // the auxiliary ones
	usesYarnshim bool     // the NodeManager calls yarnshim
	sawUnknown   bool     // the running rule has read a value that is unknown, so its findings are dropped
}

func newChecker(s Subject) *checker {
	s.Hadoop = cmp.Or(s.Hadoop, yarnconf.Version{3, 4})
	c := &checker{Subject: s, expander: &yarnconf.Expander{File: s.Site, Env: s.Env}, findings: []Finding{}}
	if s.Site != nil && s.Folder != nil {
		c.expander.File = s.Site.Over(s.Folder.Core)
	}
	c.usesYarnshim = c.callsYarnshim()
	for _, name := range c.listedServices() {
		if len(c.services) < 100 { // each is compared with every name
			c.services = append(c.services, strings.TrimSpace(name))
		}
	}
	return c
}

// run calls rules. Each is a method that reads values, and calls add for what is wrong.
func (c *checker) run(rules ...func()) {
	for _, rule := range rules {
		c.sawUnknown = false
		rule()
	}
}

// add reports a property, at the line that gives it its value. Any one of the fixes will do, and the best comes first.
func (c *checker) add(rule, severity, property, message string, fixes ...fix) {
	at := yarnconf.Position{File: c.Site.Path}
	if d := c.expander.File.Lookup(property); d != nil {
		at = d.Position
	}
	c.addAt(at, rule, severity, property, message, fixes...)
}

// addRemark adds a warning that is a remark on Hadoop's default, unless the file sets the property.
func (c *checker) addRemark(rule, property, message string, fixes ...fix) {
	c.add(rule, Warning, property, message, fixes...)
	if !c.sawUnknown {
		c.findings[len(c.findings)-1].Default = !c.isSet(property)
	}
}

func (c *checker) addAt(at yarnconf.Position, rule, severity, property, message string, fixes ...fix) {
	if !c.sawUnknown {
		f := Finding{Rule: rule, Severity: severity, Property: property, File: at.File, Line: at.Line, Message: message}
		f.offer(fixes)
		c.findings = append(c.findings, f)
	}
}

func (c *checker) hadoopAtLeast(major, minor int) bool {
	return !c.Hadoop.Before(yarnconf.Version{major, minor})
}

// SplitFix cuts an error at the "; " before its fix, as all of yarnshim's messages have it.
func SplitFix(err error) (problem, fix string) {
	if known, ok := errors.AsType[install.Fault](err); ok {
		return known.Problem, known.Fix
	}
	problem, fix, _ = strings.Cut(err.Error(), "; ")
	return problem, fix
}
