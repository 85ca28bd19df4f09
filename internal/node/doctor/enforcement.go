package doctor

import (
	"fmt"
	"slices"
	"strings"

	"yarnshim/internal/conf/checks"
	"yarnshim/internal/executor/guard"
	"yarnshim/yarnconf"
)

// checkEnforcement asks whether exactly one thing limits memory.
func (c *checker) checkEnforcement() {
	if c.site == nil || c.settings == nil {
		return
	}
	if c.Hadoop == (yarnconf.Version{}) {
		c.checkEnforcementOfAnyVersion()
	} else {
		c.findings = append(c.findings, c.enforcementFindings(c.Hadoop)...)
	}
	switch {
	case c.settings.Mode == guard.Enforce:
		message := fmt.Sprintf("yarnshim enforces, with accounting = %s", c.settings.Accounting)
		if users := c.settings.ObserveUsers; len(users) > 0 {
			message += ", but only observes the users in observe.users: " + strings.Join(users, ", ")
		}
		c.pass("enforcement", message)
	case !c.hasFinding("enforcement"):
		c.pass("enforcement", "yarnshim observes, and Hadoop enforces")
	}
}

// enforcementFindings takes jobs that have no limit for an error. For "conf check" that is often only a remark
// about Hadoop's defaults.
func (c *checker) enforcementFindings(version yarnconf.Version) (found []Finding) {
	subject := c.subject()
	subject.Hadoop = version
	for _, f := range checks.Enforcement(subject) {
		if f.Rule == "nothing-limits-memory" || f.Rule == "monitor-off" {
			f.Severity = checks.Error
		}
		found = append(found, Finding{"enforcement", Severity(f.Severity), f.Message, f.Fix})
	}
	return found
}

// checkEnforcementOfAnyVersion tries a version from each side of 3.2, in which Hadoop's monitor stopped killing
// by default.
func (c *checker) checkEnforcementOfAnyVersion() {
	before, from := c.enforcementFindings(yarnconf.Version{3, 1}), c.enforcementFindings(yarnconf.Version{3, 2})
	severity := warning
	if hasError(before) && hasError(from) {
		severity = fault
	}
	for _, f := range from {
		if slices.Contains(before, f) {
			c.findings = append(c.findings, f)
		}
	}
	addOnlyIn := func(version string, own, other []Finding) {
		for _, f := range own {
			if slices.Contains(other, f) {
				continue
			}
			if f.Severity == fault {
				f.Severity = severity
			}
			c.add(f.Check, f.Severity, "if this is Hadoop "+version+": "+f.Message, f.Fix)
		}
	}
	addOnlyIn("3.1 or earlier", before, from)
	addOnlyIn("3.2 or later", from, before)
}
