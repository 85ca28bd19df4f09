package doctor

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"yarnshim/internal/conf/checks"
	"yarnshim/internal/executor/account"
	"yarnshim/yarnconf"
)

// checkAdminACL goes by this node's copy of the list. The ResourceManager has its own, and adds its user to that.
func (c *checker) checkAdminACL() {
	const key = "yarn.admin.acl"
	list, isSet, err := c.site.Get(key)
	if !isSet || err != nil || checks.HasReference(list) {
		return // the default admits everyone, and "conf check" reports the others
	}
	if c.sharesPrincipalWithResourceManager() || admits(list, c.nm.Name, c.mayBeInGroup) {
		return
	}
	c.warn("sharing",
		fmt.Sprintf("%s here names neither %q nor one of its groups, so the ResourceManager may refuse this node's "+
			"offer, which stops lending too", key, c.nm.Name),
		fmt.Sprintf("unless the ResourceManager runs as %q too, add that user to its %s, and run: "+
			"yarn rmadmin -refreshAdminAcls", c.nm.Name, key))
}

func (c *checker) sharesPrincipalWithResourceManager() bool {
	theirs, _, _ := c.site.Get("yarn.resourcemanager.principal")
	ourName, _, _ := strings.Cut(c.site.get("principal"), "/")
	theirName, _, _ := strings.Cut(yarnconf.Trim(theirs), "/")
	return ourName != "" && ourName == theirName
}

func (c *checker) mayBeInGroup(name string) bool {
	gid, err := accounts().GroupID(name)
	if err != nil {
		return !errors.Is(err, account.ErrNotFound)
	}
	return slices.Contains(c.nm.Groups, gid)
}

// admits reads a list as Hadoop's AccessControlList does: users, a space, and groups. Either part may be "*".
func admits(list, user string, inGroup func(string) bool) bool {
	users, groups, _ := strings.Cut(list, " ")
	return yarnconf.Trim(users) == "*" || yarnconf.Trim(groups) == "*" ||
		slices.Contains(splitNames(users), user) || slices.ContainsFunc(splitNames(groups), inGroup)
}

func splitNames(list string) (names []string) {
	for _, name := range strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == '\n' }) {
		if name = yarnconf.Trim(name); name != "" {
			names = append(names, name)
		}
	}
	return names
}
