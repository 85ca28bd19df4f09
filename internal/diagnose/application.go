package diagnose

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"yarnshim/internal/diagnose/framework"
	"yarnshim/internal/record"
	"yarnshim/internal/text/printable"
)

// ByApplication groups diagnoses by application, in order of id. Those with none are left out. partial has the reasons
// why some of an application's containers may be missing.
//
// It changes the diagnoses. A container's advice is revised by its peers and by other runs of its job, and those of a
// failed application lose any advice to shrink, since they may not have reached their peak.
func ByApplication(all []*Diagnosis, partial map[string][]string) []Application {
	groups := map[string][]*Diagnosis{}
	for _, d := range all {
		if d.Application != "" {
			groups[d.Application] = append(groups[d.Application], d)
		}
	}
	for _, members := range groups {
		slices.SortStableFunc(members, func(a, b *Diagnosis) int { return a.Ended.Compare(b.Ended) })
		reviseByPeers(members)
	}
	reviseByOtherRuns(all)
	list := []Application{}
	for _, id := range slices.Sorted(maps.Keys(groups)) {
		list = append(list, diagnoseApplication(id, groups[id], partial[id]))
	}
	return list
}

func diagnoseApplication(id string, members []*Diagnosis, partial []string) Application {
	a := Application{ID: id, Containers: len(members), Advice: []Advice{}, Partial: partial}
	a.DriverUnseen = slices.ContainsFunc(members, (*Diagnosis).hasUnseenDriver)
	for _, d := range members {
		if d.Outcome == record.Evicted {
			a.Evicted = append(a.Evicted, d.ID)
		}
	}
	first := firstFailure(members)
	first = cmp.Or(evictionBefore(first, members), first)
	if first != nil {
		a.First = first.ID
		for _, d := range members {
			a.classify(d, first)
		}
	}
	for _, role := range byRole(members) {
		a.advise(role)
	}
	a.Verdict = a.verdict(members, first)
	if partial != nil {
		a.Verdict = sentences(a.Verdict, "This answer is partial: "+printable.Line(strings.Join(partial, "; "))+".")
	}
	return a
}

func (d *Diagnosis) hasUnseenDriver() bool {
	return d.Framework == framework.Spark &&
		(d.Role == framework.Master || d.sizing.job.Settings[framework.DeployMode] != "")
}

// byRole divides containers by the setting that sizes them, and keeps their order.
func byRole(members []*Diagnosis) (roles [][]*Diagnosis) {
	groups := map[string][]*Diagnosis{}
	for _, d := range members {
		groups[d.roleKey()] = append(groups[d.roleKey()], d)
	}
	for _, key := range slices.Sorted(maps.Keys(groups)) {
		roles = append(roles, groups[key])
	}
	return roles
}

func (d *Diagnosis) roleKey() string {
	if d.Framework == "" {
		return "" // its settings are "memory" and "heap", which can be given only once
	}
	return d.Framework + " " + d.Role
}

// advise gives a role one size. With skew, advice on partitions comes before it.
func (a *Application) advise(role []*Diagnosis) {
	if skew := findSkew(role); skew != nil && a.Skew == nil {
		a.Skew, a.Advice = skew, append(skew.advice(), a.Advice...)
	}
	var common RoleSize
	for _, d := range role {
		common.Add(d)
	}
	advice, _, from := common.Advice()
	a.Advice = append(a.Advice, advice...)
	if i := slices.IndexFunc(role, func(d *Diagnosis) bool { return d.ID == from }); i >= 0 && advice != nil {
		a.Alternatives = append(a.Alternatives, role[i].Alternatives...)
	}
}

const closeTogether = 10 * time.Second

// firstFailure prefers a memory problem among failures that came close together. A dying JVM closes its
// connections before it exits, so its peers can end first, and nodes' clocks differ.
func firstFailure(members []*Diagnosis) (first *Diagnosis) {
	for _, d := range members {
		switch {
		case !d.failedOrRanOut():
		case first != nil && d.Ended.Sub(first.Ended) > closeTogether:
			return first
		case d.hasMemoryProblem():
			return d
		case first == nil:
			first = d
		}
	}
	return first
}

// classify adds a container to those that waited for the first failure or followed it, if it did either.
func (a *Application) classify(d, first *Diagnosis) {
	worker, through := !d.role().IsMaster, d.failedThrough(first)
	if through {
		d.blameEviction(first)
	}
	switch {
	case d == first || d.hasMemoryProblem() || d.Outcome == record.Evicted:
	case d.Outcome == record.Succeeded && d.Framework == "":
	case worker && d.Started.Before(first.Ended) && d.idledAfter(first.Ended):
		a.Waiting = append(a.Waiting, d.ID)
	case d.failedOrRanOut() || through:
		a.Followers = append(a.Followers, d.ID)
	}
}

// idledAfter reports whether it went idle about when a peer died, or before, and stayed so for a while.
func (d *Diagnosis) idledAfter(death time.Time) bool {
	return d.IdleSince != nil && d.IdleSince.Sub(death) < time.Minute && d.Ended.Sub(death) >= 5*time.Second
}
