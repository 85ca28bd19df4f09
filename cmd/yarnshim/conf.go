package main

import (
	"errors"
	"fmt"
	"slices"
)

func confCommands() []command {
	return []command{
		{"render", "write a file or a template's fragment from a profile and data", confRender},
		{"check", "find settings that are wrong, or have no effect", confCheck},
		{"get", "print a value as Hadoop resolves it", confGet},
		{"set", "set values in place", confSet},
		{"unset", "remove values in place", confUnset},
		{"enable", "switch a node's two files to yarnshim", confEnable},
		{"disable", "switch them back", confDisable},
		{"import", "turn a file into data for Hiera and for render", confImport},
	}
}

func confHelp() string {
	return `Usage: yarnshim conf COMMAND [ARGUMENT...]

Writes, edits and checks yarn-site.xml and container-executor.cfg.

Commands:
` + listing(confCommands()) + `
"yarnshim conf COMMAND --help" says more.

Example:
  yarnshim conf check /etc/hadoop/conf/yarn-site.xml
`
}

func confCommand(args []string) int {
	f, all, chosen := newFlags("conf", confHelp()), confCommands(), -1
	status, ok := f.parse(args, func() error {
		if f.NArg() == 0 {
			return errors.New("a command must follow, such as check or render")
		} else if chosen = slices.IndexFunc(all, func(c command) bool { return c.name == f.Arg(0) }); chosen < 0 {
			return fmt.Errorf("unknown command %q", f.Arg(0))
		}
		return nil
	})
	if !ok {
		return status
	}
	return all[chosen].run(f.Args()[1:])
}
