package doctor

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"yarnshim/internal/conf/checks"
	"yarnshim/internal/conf/nodemanager"
	"yarnshim/yarnconf"
)

const nodeManagerKeys = "yarn.nodemanager."

// site is a yarn-site.xml over the core-site.xml beside it. Its references may reach our environment, but no system
// property.
type site struct {
	yarnconf.Expander
	hasCore bool
}

func (c *checker) readSite() {
	file, err := yarnconf.Load(cmp.Or(c.YarnSite, nodemanager.DefaultSite()))
	if err != nil {
		c.fail("yarn-site", err.Error(), "correct the file, or name another with --yarn-site")
		return
	}
	core, err := yarnconf.Load(filepath.Join(filepath.Dir(file.Path), "core-site.xml"))
	if errors.Is(err, fs.ErrPermission) {
		c.warn("yarn-site", err.Error(), "run doctor as root")
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		c.fail("yarn-site", err.Error(), "correct the file, which the NodeManager reads too")
	}
	c.site = &site{yarnconf.Expander{File: file.Over(core), Env: os.LookupEnv}, core != nil}
}

// get reads a key under "yarn.nodemanager.".
func (s *site) get(key string) string {
	if s == nil {
		return ""
	}
	value, _, _ := s.Get(nodeManagerKeys + key) // "conf check" reports a loop
	return yarnconf.Trim(value)
}

// boolean reads a switch as Hadoop does: anything but true or false gives the default.
func (s *site) boolean(key string, byDefault bool) bool {
	if byDefault {
		return !strings.EqualFold(s.get(key), "false")
	}
	return strings.EqualFold(s.get(key), "true")
}

// usesKerberos goes by the NodeManager's principal only if there is no core-site.xml to ask. A site that has
// turned Kerberos off often keeps its principals.
func (s *site) usesKerberos() bool {
	if s == nil {
		return false
	}
	method, isSet, _ := s.Get("hadoop.security.authentication")
	if !isSet && !s.hasCore {
		return s.get("principal") != ""
	}
	return strings.EqualFold(yarnconf.Trim(method), "kerberos")
}

func (s *site) setFix(key, value string) string {
	return fmt.Sprintf("set %s%s to %s in %s", nodeManagerKeys, key, value, s.File.Path)
}

// subject is the two files, for the rules of "conf check".
func (c *checker) subject() checks.Subject {
	return checks.Subject{Site: c.site.File, Env: c.site.Env, Cfg: &checks.Cfg{Settings: c.settings}, Hadoop: c.Hadoop}
}

// addConfFindings adds what some of those rules find.
func (c *checker) addConfFindings(check string, rules func(checks.Subject) []checks.Finding) {
	for _, f := range rules(c.subject()) {
		c.add(check, Severity(f.Severity), f.Message, f.Fix)
	}
}
