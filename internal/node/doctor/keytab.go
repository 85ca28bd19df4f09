package doctor

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"yarnshim/internal/conf/checks"
	"yarnshim/internal/executor/install"
	"yarnshim/internal/files"
	"yarnshim/internal/kerberos"
)

const cannotLogIn = ", so the NodeManager cannot log in to Kerberos"

// checkKeytab asks whether the NodeManager can read a key for its principal. It does not ask the KDC.
func (c *checker) checkKeytab() {
	if c.site == nil || !c.site.usesKerberos() || !c.canCallExecutor() {
		return
	}
	path := cmp.Or(c.site.get("keytab"), "/etc/krb5.keytab")
	principal := cmp.Or(c.site.get("principal"), c.nm.Name)
	if running := c.runningNodeManager(); running != nil && !filepath.IsAbs(path) {
		path = fmt.Sprintf("/proc/%d/cwd/%s", running.PID, path)
	}
	if checks.HasReference(path+principal) || !filepath.IsAbs(path) {
		c.warn("keytab", fmt.Sprintf("%.200q and %.200q are not checked, since only the NodeManager can resolve them",
			path, principal), "write an absolute path, and no reference to the NodeManager's environment")
		return
	}
	var keys kerberos.Keytab
	err := c.withNodeManagersRights(func() error {
		data, err := files.Read(path)
		if err == nil {
			keys, err = kerberos.ParseKeytab(data)
		}
		return err
	})
	switch {
	case errors.Is(err, fs.ErrNotExist):
		c.fail("keytab", fmt.Sprintf("there is no keytab %q%s", path, cannotLogIn), c.keytabFix())
	case errors.Is(err, fs.ErrPermission):
		c.fail("keytab", fmt.Sprintf("the user %q cannot read the keytab %q%s", c.nm.Name, path, cannotLogIn),
			"let that user read it and enter its folders; this shows their modes: namei -l "+install.ShellQuote(path))
	case err != nil:
		c.fail("keytab", fmt.Sprintf("%q cannot be used (%v)%s", path, err, cannotLogIn), c.keytabFix())
	default:
		c.checkPrincipal(path, keys, kerberos.ParsePrincipal(principal))
	}
}

func (c *checker) keytabFix() string {
	return "install this node's keytab there, or correct " + nodeManagerKeys + "keytab and " + nodeManagerKeys +
		"principal"
}

func (c *checker) checkPrincipal(path string, keys kerberos.Keytab, written kerberos.Principal) {
	host, _ := os.Hostname() // it cannot fail on Linux
	wanted := written.On(host)
	if keys.Has(wanted) {
		c.pass("keytab", fmt.Sprintf("%s has a key for %s", path, wanted))
		return
	}
	var names []string
	for _, p := range keys.Principals() {
		names = append(names, p.String())
	}
	problem := fmt.Sprintf("%q has no key for %.200q, only for %.500s", path, wanted, joinFirst(names))
	onOtherHost := func(p kerberos.Principal) bool {
		return keys.Has(kerberos.Principal{Name: written.Name, Host: p.Host, Realm: written.Realm})
	}
	// Java asks the C library for the host's name, which has more sources than DNS and /etc/hosts.
	if written.Host == kerberos.AnyHost && c.runningNodeManager() != nil &&
		slices.ContainsFunc(keys.Principals(), onOtherHost) {
		c.warn("keytab", problem+"; the NodeManager runs, so it may have another name for this host",
			"compare them with: hostname -f")
		return
	}
	c.fail("keytab", problem+cannotLogIn, c.keytabFix())
}
