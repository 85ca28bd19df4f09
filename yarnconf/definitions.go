package yarnconf

import (
	_ "embed"
	"encoding/json"

	"yarnshim/internal/conf/release"
)

// The Puppet module evaluates a copy of this file.
//
//go:embed profiles.json
var profilesJSON []byte

type definitions struct {
	DefaultHadoop release.Version `json:"default_hadoop"`
	Profiles      map[string]struct {
		Since      release.Version
		Cfg        map[string]string
		Properties []definition
	}
	Sizing struct {
		Reserve    steps `json:"reserve_mb"`
		Step       steps `json:"step_mb"`
		Properties []definition
	}
}

type definition struct {
	Name, Value, Description string
	From                     string // the figure that a sized property takes
	Since                    release.Version
	Before                   *release.Version
}

type steps []struct {
	Above int `json:"above_mb"`
	Value int
}

func (s steps) at(memoryMB int) (value int) {
	for _, step := range s {
		if memoryMB > step.Above {
			value = step.Value
		}
	}
	return value
}

func defined() (d definitions) {
	if err := json.Unmarshal(profilesJSON, &d); err != nil {
		panic(err) // the file is part of the program
	}
	return d
}
