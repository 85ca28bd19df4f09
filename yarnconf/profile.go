package yarnconf

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"yarnshim/internal/conf/release"
)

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
