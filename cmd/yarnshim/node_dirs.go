package main

import (
	"yarnshim/internal/conf/nodemanager"
	"yarnshim/internal/executor/cfg"
	"yarnshim/internal/executor/spoolwriter"
)

const stateDirUsage = "default: state.dir in container-executor.cfg if you may read it, or /run/yarnshim"

// stateDir falls back on the default, since the cfg is often root's alone.
func stateDir(named string) string {
	if named != "" {
		return named
	}
	if settings, err := nodemanager.Settings(); err == nil {
		return settings.StateDir
	}
	return cfg.DefaultStateDir
}

// spoolDir is this node's spool, as far as the caller may read the cfg.
func spoolDir() string {
	if settings, err := nodemanager.Settings(); err == nil && settings.SpoolDir != "" {
		return settings.SpoolDir
	}
	return spoolwriter.DefaultDir
}
