// Package enable switches a node's two files to yarnshim, and back.
package enable

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"yarnshim/internal/conf/cfgedit"
	"yarnshim/internal/conf/checks"
	"yarnshim/internal/executor/cfg"
	"yarnshim/yarnconf"
)

// Node is the two files, as they are or would be.
type Node struct {
	Site    *yarnconf.File
	CfgPath string
	Cfg     []byte // nil if there is no such file
}

// Options choose how yarnshim is enabled. What is empty comes from the files, or else from the profile.
type Options struct {
	Observe                              bool
	Hadoop                               string
	Executor, Group, Privilege, Delegate string
	User                                 string // nodemanager.user, as ChooseUser chose it
}

// Disabled returns the node as it was before Enabled, with any other edits since.
func (n Node) Disabled() (Node, error) {
	file, err := cfgedit.Parse(n.CfgPath, n.Cfg)
	if err != nil {
		return n, err
	}
	file.Restore()
	if len(file.Bytes()) > 0 {
		n.Cfg = file.Bytes()
	} else if len(n.Cfg) > 0 {
		n.Cfg = nil // Enabled made it
	}
	n.Site, err = n.Site.Restore()
	return n, err
}

// Enabled returns the node with yarnshim on. It starts again from the site's own settings, so that
// going from enforce to observe gives Hadoop its checks back.
func (n Node) Enabled(o Options) (Node, error) {
	site, settings, err := n.wantedValues(o)
	if err != nil {
		return n, err
	}
	next, err := n.Disabled()
	if err != nil {
		return n, err
	}
	if next.Site, err = next.Site.Overlay(site); err != nil {
		return n, err
	}
	file, err := cfgedit.Parse(n.CfgPath, next.Cfg)
	if err != nil {
		return n, err
	}
	err = file.Overlay(cfgedit.ForYarnshim(site[cfg.GroupKey], settings))
	next.Cfg = file.Bytes()
	return n.keepUnchangedFiles(next), err
}

// keepUnchangedFiles keeps a second call from moving lines about.
func (n Node) keepUnchangedFiles(next Node) Node {
	same := func(a, b *yarnconf.Definition) bool { return a.Name == b.Name && a.Value == b.Value }
	if slices.EqualFunc(n.Site.Winners(), next.Site.Winners(), same) {
		next.Site = n.Site
	}
	if maps.Equal(n.settings(), next.settings()) {
		next.Cfg = n.Cfg
	}
	return next
}

func (n Node) wantedValues(o Options) (site, settings map[string]string, err error) {
	profile, settings, err := yarnconf.Profile(map[bool]string{false: "yarnshim", true: "observe"}[o.Observe], o.Hadoop)
	if err != nil {
		return nil, nil, err
	}
	site = map[string]string{}
	for name, p := range profile {
		site[name] = p.Value
	}
	executor, stock := "", n.value(checks.PathKey)
	if n.CallsYarnshim() {
		executor, stock = stock, ""
	} else if checks.KeyNeedingDelegate(checks.Subject{Site: n.Site}) == "" {
		stock = ""
	} else if stock == "" {
		stock = hadoopsExecutor(n.Site.Path)
	}
	site[checks.PathKey] = cmp.Or(o.Executor, executor, site[checks.PathKey])
	cfgGroup := n.settings()[cfgedit.Key{Name: cfg.GroupKey}]
	site[cfg.GroupKey] = cmp.Or(o.Group, cfgGroup, n.value(cfg.GroupKey), site[cfg.GroupKey])
	settings["privilege"] = cmp.Or(o.Privilege, n.setting("privilege"))
	settings["delegate"] = cmp.Or(o.Delegate, n.setting("delegate"), stock)
	settings[checks.NodeManagerUserKey] = cmp.Or(o.User, n.setting(checks.NodeManagerUserKey))
	maps.DeleteFunc(settings, func(_, value string) bool { return value == "" })
	return site, settings, nil
}

func (n Node) value(name string) string {
	value, _, _ := (&yarnconf.Expander{File: n.Site}).Get(name) // a loop is the checker's to report
	return yarnconf.Trim(value)
}

func (n Node) settings() cfgedit.Settings {
	file, err := cfgedit.Parse(n.CfgPath, n.Cfg)
	if err != nil {
		return nil
	}
	return file.Settings()
}

// setting returns a value of the cfg's [yarnshim].
func (n Node) setting(name string) string {
	return n.settings()[cfgedit.Key{Section: cfgedit.YarnshimSection, Name: name}]
}

// CallsYarnshim reports whether the NodeManager calls yarnshim.
func (n Node) CallsYarnshim() bool { return checks.CallsYarnshim(n.Site) }

// Equal reports whether two nodes' files have the same bytes.
func (n Node) Equal(other Node) bool {
	return bytes.Equal(n.Site.Bytes(), other.Site.Bytes()) && bytes.Equal(n.Cfg, other.Cfg)
}

func (n Node) unprivileged() bool {
	return n.CallsYarnshim() && strings.EqualFold(n.setting("privilege"), "none")
}

// ExemptUsers returns the value of observe.users, which "conf disable" keeps like any other edit.
func (n Node) ExemptUsers() string { return n.setting("observe.users") }

// HowToKeepUser returns a clause that says how jobs could stay with the NodeManager's user, or "".
func (n Node) HowToKeepUser(next Node) string {
	if next.CallsYarnshim() && checks.IsDefaultClass(n.value(checks.ClassKey)) {
		return "; --privilege none keeps them as they were"
	}
	return ""
}

// JobsRunAs describes the account that containers get.
func (n Node) JobsRunAs() string {
	switch {
	case checks.IsDefaultClass(n.value(checks.ClassKey)) || n.unprivileged():
		return "the NodeManager's user"
	case strings.EqualFold(n.value("yarn.nodemanager.linux-container-executor.nonsecure-mode.limit-users"), "false"):
		return "their submitters"
	}
	return fmt.Sprintf("%q (with Kerberos, their submitters)", cmp.Or(n.value(checks.LocalUserKey), "nobody"))
}

// NewFindings returns what the checker finds in next under rules that n did not break.
func (n Node) NewFindings(next Node, hadoop yarnconf.Version) ([]checks.Finding, error) {
	before, err1 := n.check(hadoop)
	after, err2 := next.check(hadoop)
	alreadyFound := map[[2]string]bool{}
	for _, f := range before {
		alreadyFound[[2]string{f.Rule, f.Property}] = true
	}
	activated := activatedCgroups(before, after)
	after = slices.DeleteFunc(after, func(f checks.Finding) bool { return alreadyFound[[2]string{f.Rule, f.Property}] })
	return append(after, activated...), errors.Join(err1, err2)
}

// activatedCgroups warns of settings that DefaultContainerExecutor has ignored.
func activatedCgroups(before, after []checks.Finding) (activated []checks.Finding) {
	for _, f := range before {
		still := func(other checks.Finding) bool { return other.Rule == f.Rule && other.Property == f.Property }
		if f.Rule == "cgroups-unused" && !slices.ContainsFunc(after, still) {
			f.Message = "this has had no effect, but Hadoop will now act on it"
			f.Fix = "remove it, unless you want that"
			activated = append(activated, f)
		}
	}
	return activated
}

func (n Node) check(hadoop yarnconf.Version) (_ []checks.Finding, err error) {
	subject := checks.Subject{Site: n.Site, Hadoop: hadoop}
	if n.Cfg != nil {
		if subject.Cfg, err = checks.ParseCfg(n.CfgPath, n.Cfg); err != nil {
			return nil, err
		}
	}
	return checks.Run(subject), nil
}
