package doctor

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"yarnshim/internal/conf/checks"
	"yarnshim/internal/executor/install"
	"yarnshim/yarnconf"
)

const (
	classKey    = "container-executor.class"
	pluginClass = checks.PluginClass
	stockClass  = checks.StockClass
)

func (c *checker) checkPlugin() {
	if c.site == nil {
		return
	}
	fix := c.site.setFix(classKey, pluginClass)
	switch class := c.site.get(classKey); {
	case class == pluginClass && c.Hadoop != (yarnconf.Version{}) && c.Hadoop.Before(yarnconf.Version{2, 10}):
		c.fail("plugin", "the plugin needs Hadoop 2.10 or later", "upgrade Hadoop, or use the profile hadoop-smaps")
	case class == pluginClass:
		c.checkJar()
	case class == stockClass:
		c.warn("plugin", "without the plugin, a memory kill is reported as 104 and not -104, and a resize is missed",
			fix)
	case checks.IsDefaultClass(class):
		c.fail("plugin", "the NodeManager uses DefaultContainerExecutor, which never calls yarnshim", fix)
	case c.lacksClass(class):
		c.fail("plugin", fmt.Sprintf("the class %.200q is not on the NodeManager's class path, so it cannot start",
			class), fix)
	default:
		c.warn("plugin", fmt.Sprintf("the NodeManager uses the class %q, which may not call yarnshim", class), fix)
	}
}

func (c *checker) lacksClass(class string) bool {
	return c.knownClassPath() != "" && !checks.HasReference(class) && c.findClass(c.knownClassPath(), class) == ""
}

func (c *checker) checkJar() {
	classPath := cmp.Or(c.knownClassPath(), c.usualClassPath())
	if c.pluginJar = c.findClass(classPath, pluginClass); c.pluginJar != "" {
		c.pass("plugin", c.pluginJar)
		return
	}
	folder := "FOLDER"
	for _, entry := range filepath.SplitList(classPath) {
		dir, wild := strings.CutSuffix(entry, "/*")
		if wild && (folder == "FOLDER" || strings.HasSuffix(dir, "yarn/lib")) {
			folder = install.ShellQuote(dir + "/")
		}
	}
	fix := "install -m 644 /usr/share/yarnshim/yarnshim-plugin.jar " + folder
	if c.knownClassPath() == "" {
		c.warn("plugin",
			"the plugin is not in Hadoop's usual folders; give --classpath, or start the NodeManager, to be sure", fix)
		return
	}
	c.fail("plugin",
		"the plugin is not on the NodeManager's class path, or its user cannot read it there, so it cannot start", fix)
}

// checkRestart exists because every other check reads the file, and not what the NodeManager has loaded.
func (c *checker) checkRestart() {
	running := c.runningNodeManager()
	if running == nil {
		return
	}
	if info, err := os.Stat(c.site.File.Path); err == nil && info.ModTime().Sub(running.Started).Seconds() > 1 {
		c.warn("yarn-site", "it has changed since the NodeManager started, which still has the earlier settings",
			"restart the NodeManager")
	}
}
