// Package doctor checks a node in one run, and gives the fix for every fault that it finds.
//
// It may run as root while yarn-site.xml is the NodeManager's to write. So it runs the executor, and
// makes its scratch files, only as the NodeManager's user.
package doctor

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"yarnshim/internal/conf/checks"
	"yarnshim/internal/conf/nodemanager"
	"yarnshim/internal/executor/account"
	"yarnshim/internal/executor/cfg"
	"yarnshim/internal/executor/identity"
	"yarnshim/internal/executor/install"
	"yarnshim/yarnconf"
)

// Options name what cannot always be found. Each may be empty.
type Options struct {
	Executor, YarnSite string
	User, RunAs        string
	Unit, ClassPath    string
	Hadoop             yarnconf.Version
	NoTrial            bool
}

// Severity is "ok", "warning" or "error".
type Severity string

const (
	ok      Severity = "ok"
	warning Severity = "warning"
	fault   Severity = "error"
)

// Finding is one result of one check.
type Finding struct {
	Check    string   `json:"check"`
	Severity Severity `json:"severity"`
	Message  string   `json:"message"`
	Fix      string   `json:"fix,omitempty"`
}

// Report is everything that was found.
type Report struct {
	Healthy        bool      `json:"healthy"` // no finding is an error
	ReadyToObserve bool      `json:"ready_to_observe"`
	ReadyToEnforce bool      `json:"ready_to_enforce"`
	Hadoop         string    `json:"hadoop,omitempty"` // its version, such as "3.4", if that is known
	Findings       []Finding `json:"findings"`
}

// checker gathers findings. A check leaves a field nil if it could not read it; checks that need it are then skipped.
type checker struct {
	Options
	findings []Finding

	site     *site
	binary   *install.Binary
	settings *cfg.Settings
	nm       *account.Account
	daemon   *nodemanager.Process

	configPath    string
	cfgIsRootOnly bool // only root can change the cfg, or which one the executor finds
	olderExecutor bool // it is from before the recorder
	pluginJar     string
	noCgroup      bool // containers are known to get none

	localDisks, logDisks       []string // those that can be used
	trialPassed, trialRecorded bool
}

// Check runs every check.
func Check(o Options) Report {
	c := &checker{Options: o}
	c.readSite()
	c.findBinary()
	c.checkConfig()
	c.findUser()
	c.checkRestart()
	c.findHadoop()
	c.checkBinary()
	c.checkGroup()
	c.checkCaller()
	c.checkRecorder()
	c.checkRecorderUID(identity.NoAccountUID)
	c.checkPolicy()
	c.checkPlugin()
	c.checkEnforcement()
	c.checkRuntimes()
	c.checkKeytab()
	c.checkDisks()
	c.checkUsercache()
	c.checkCgroups()
	c.checkSystemd()
	c.checkOOMScore()
	c.runTrial()
	c.checkSharing()
	c.checkLeftovers()
	r := Report{Healthy: !hasError(c.findings), Findings: c.findings}
	r.ReadyToObserve, r.ReadyToEnforce = c.readiness()
	if c.Hadoop != (yarnconf.Version{}) {
		r.Hadoop = c.Hadoop.String()
	}
	return r
}

func hasError(findings []Finding) bool {
	return slices.ContainsFunc(findings, func(f Finding) bool { return f.Severity == fault })
}

func (c *checker) add(check string, severity Severity, message, fix string) {
	c.findings = append(c.findings, Finding{check, severity, message, fix})
}

func (c *checker) warn(check, message, fix string) { c.add(check, warning, message, fix) }
func (c *checker) fail(check, message, fix string) { c.add(check, fault, message, fix) }

func (c *checker) addErrors(check string, severity Severity, errs ...error) {
	for _, err := range errs {
		if err != nil {
			message, fix := checks.SplitFix(err)
			c.add(check, severity, message, fix)
		}
	}
}

// pass notes that a check found nothing wrong, if that is so.
func (c *checker) pass(check, message string) {
	if !c.failed(check) {
		c.add(check, ok, message, "")
	}
}

// failed reports whether any of these checks found an error.
func (c *checker) failed(names ...string) bool {
	return slices.ContainsFunc(c.findings, func(f Finding) bool {
		return f.Severity == fault && slices.Contains(names, f.Check)
	})
}

// hasFinding reports whether a check has given any finding.
func (c *checker) hasFinding(check string) bool {
	return slices.ContainsFunc(c.findings, func(f Finding) bool { return f.Check == check })
}

// Print writes the report for a person. Only a fault's line begins with ERROR, which is what a
// NodeManager looks for in the output of its health script.
func (r Report) Print(w io.Writer) {
	for _, f := range r.Findings {
		fmt.Fprintf(w, "%-7s %-11s %s\n", strings.ToUpper(string(f.Severity)), f.Check, oneLine(f.Message))
		if f.Fix != "" {
			fmt.Fprintf(w, "%19s %s\n", "fix:", oneLine(f.Fix))
		}
	}
}

func oneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, text)
}

// maxListed keeps a report short, since a NodeManager sends its health script's output to the ResourceManager.
const maxListed = 10

// joinFirst joins the first few of a list, and counts the rest.
func joinFirst(all []string) string {
	if len(all) <= maxListed {
		return strings.Join(all, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(all[:maxListed], ", "), len(all)-maxListed)
}
