package yarnconf

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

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

// Profile returns what the profile "yarnshim", "observe" or "hadoop-smaps" needs on a Hadoop version such
// as "3.3.6": the properties of yarn-site.xml, and the section [yarnshim] of container-executor.cfg.
// An empty version stands for a current one.
func Profile(name, hadoop string) (site Properties, settings map[string]string, err error) {
	d := defined()
	version := d.DefaultHadoop
	if hadoop != "" {
		if version, err = release.Parse(hadoop); err != nil {
			return nil, nil, err
		}
	}
	profile, known := d.Profiles[name]
	if !known {
		return nil, nil, fmt.Errorf("%.60q is not a profile; use one of %s", name, strings.Join(slices.Sorted(maps.Keys(d.Profiles)), ", "))
	} else if version.Before(profile.Since) {
		return nil, nil, fmt.Errorf("the profile %s needs Hadoop %s or later", name, profile.Since)
	}
	site = Properties{}
	for _, p := range profile.Properties {
		if !version.Before(p.Since) && (p.Before == nil || version.Before(*p.Before)) {
			site[p.Name] = Property{Value: p.Value, Description: p.Description}
		}
	}
	return site, profile.Cfg, nil
}

// Node is a machine to be sized.
type Node struct {
	MemoryMB, Cores int
	// ReserveMB is kept from containers. Zero picks an amount that suits MemoryMB.
	ReserveMB int
}

// Properties offers the node's memory and cores to YARN.
func (n Node) Properties() (Properties, error) {
	sizing := defined().Sizing
	if n.MemoryMB < 1 || n.Cores < 1 || n.ReserveMB < 0 {
		return nil, fmt.Errorf("%d MiB and %d cores, with %d MiB in reserve, cannot be sized; give positive numbers", n.MemoryMB, n.Cores, n.ReserveMB)
	}
	if n.ReserveMB == 0 {
		n.ReserveMB = sizing.Reserve.at(n.MemoryMB)
	}
	step := sizing.Step.at(n.MemoryMB)
	figures := map[string]int{"memory": (n.MemoryMB - n.ReserveMB) / step * step, "step": step, "cores": n.Cores}
	if figures["memory"] < step {
		return nil, fmt.Errorf("%d MiB less a reserve of %d MiB leaves no room for a container; lower the reserve", n.MemoryMB, n.ReserveMB)
	}
	site := Properties{}
	for _, p := range sizing.Properties {
		site[p.Name] = Property{Value: strconv.Itoa(figures[p.From]), Description: p.Description}
	}
	return site, nil
}
