package explain

import (
	"cmp"
	"maps"
	"slices"

	"yarnshim/internal/archive/source"
	"yarnshim/internal/diagnose"
)

// Explanation is everything that "yarnshim explain" has to say.
type Explanation struct {
	Containers []*Container
	Messages   diagnose.Messages // of kills that left no record
	Problems   []source.Problem
	Partial    map[string][]string // by application, why some of its containers may be missing
	All        bool                // show every container in full

	overflow overflow
}

// AddPartial notes a reason why some of an application's containers may be missing.
func (e *Explanation) AddPartial(application, reason string) {
	if e.Partial == nil {
		e.Partial = map[string][]string{}
	}
	e.Partial[application] = append(e.Partial[application], reason)
	message := "containers may be missing: " + reason
	e.Problems = append(e.Problems, source.Problem{Source: application, Message: message})
}

func (e Explanation) sorted() []*Container {
	return slices.SortedStableFunc(slices.Values(e.Containers), func(a, b *Container) int {
		if a.Application == "" && b.Application == "" {
			return 0 // as they were given
		}
		return cmp.Or(cmp.Compare(a.Application, b.Application), cmp.Compare(a.ID, b.ID), a.Started.Compare(b.Started))
	})
}

// diagnoseApplications can also revise what a container seemed to need when it was seen alone.
func (e Explanation) diagnoseApplications(containers []*Container) ([]*diagnose.Diagnosis, []diagnose.Application) {
	list := make([]*diagnose.Diagnosis, len(containers))
	for i, c := range containers {
		list[i] = &c.Diagnosis
	}
	return list, diagnose.ByApplication(list, e.Partial)
}

// groups puts the applications in which something failed first.
func (e Explanation) groups() []*group {
	containers := e.sorted()
	byID := map[string]*group{}
	for _, c := range containers {
		if byID[c.Application] == nil {
			byID[c.Application] = &group{}
		}
		byID[c.Application].members = append(byID[c.Application].members, c)
	}
	_, applications := e.diagnoseApplications(containers)
	for _, a := range applications {
		if g := byID[a.ID]; len(g.members) > 1 || a.Partial != nil {
			g.Application = a
		}
	}
	var groups []*group
	for _, id := range slices.Sorted(maps.Keys(byID)) {
		byID[id].chooseFeatured(e.All)
		groups = append(groups, byID[id])
	}
	slices.SortStableFunc(groups, func(a, b *group) int { return a.rank(a.members[0]) - b.rank(b.members[0]) })
	return groups
}

const maxProblems = 20

// WorstProblems returns as many problems as a person will read, those that cost a record first, and how many are left.
// A record that only lacks its end is not among them, since the explanation says so itself.
func (e Explanation) WorstProblems() (worst []source.Problem, more int) {
	problems := slices.DeleteFunc(slices.Clone(e.Problems), func(p source.Problem) bool { return p.NoEnd })
	for _, skipped := range []bool{true, false} {
		for _, p := range problems {
			if p.Skipped == skipped && len(worst) < maxProblems {
				worst = append(worst, p)
			}
		}
	}
	return worst, len(problems) - len(worst)
}
