package explain

import (
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"slices"

	"yarnshim/internal/archive/source"
	"yarnshim/internal/record"
)

var (
	//go:embed explain.html
	explainBody string
	//go:embed explain.css
	explainStyle string
	//go:embed explain.js
	explainScript string
)

const (
	maxLanes = 24
	maxDrawn = 20 // groups; any more give only their verdicts and advice
)

// groupView is a group as the page shows it.
type groupView struct {
	ID, Verdict, Severity string
	Summary               string
	Remedies              remedies
	Lanes                 []laneView
	Key                   []band
	Times                 []mark
	Unlaned               []kindSummary
	Containers            []containerView
}

type containerView struct {
	*Container
	Anchor, Headline, Facts, Severity, LimitName string
	Remedies                                     remedies
	Charts                                       []chart
	Key                                          []band
	Processes, Leftovers                         []record.Process
	Mappings                                     []record.Mapping
}

// Page makes a page of containers that come from ForPage.
func (e Explanation) Page() (Page, error) {
	var data struct {
		Groups       []groupView
		Messages     []messageView
		MoreMessages string
		Problems     []source.Problem
		MoreProblems int
	}
	data.Problems, data.MoreProblems = e.WorstProblems()
	for i, g := range e.groups() {
		drawn := e.All || i < maxDrawn
		if drawn {
			lanes, _ := g.chooseLanes()
			if err := loadPoints(slices.Concat(g.featured, lanes)); err != nil {
				return Page{}, err
			}
		}
		data.Groups = append(data.Groups, g.view(i, drawn))
	}
	var more int
	if data.Messages, more = e.featuredMessages(); more > 0 {
		data.MoreMessages = moreKinds(more)
	}
	title := "yarnshim explain"
	if len(data.Groups) == 1 {
		title = cmp.Or(data.Groups[0].ID, data.Groups[0].Containers[0].ID) + " – " + title
	}
	return Page{
		Title: title, Body: explainBody, Style: explainStyle, Script: explainScript,
		Data: data, Funcs: template.FuncMap{"paste": pasteOptions, "change": change},
	}, nil
}

func (g *group) view(number int, drawn bool) groupView {
	v := groupView{
		ID: g.ID, Verdict: g.Verdict, Severity: g.severity(), Summary: g.summary(),
		Remedies: remedies{g.Advice, g.Alternatives},
	}
	anchors := map[*Container]string{}
	for i, c := range g.featured {
		anchors[c] = fmt.Sprintf("c%d-%d", number, i)
		cv := containerView{
			Container: c, Anchor: anchors[c], Severity: c.severity(), Remedies: g.advice(c),
			Processes: c.drawing.processes, Leftovers: c.drawing.leftovers, Mappings: c.drawing.mappings,
		}
		cv.Headline, cv.Facts = g.headline(c)
		if drawn {
			cv.Charts, cv.Key, cv.LimitName = c.charts(), legend(c), c.limitName()
		}
		v.Containers = append(v.Containers, cv)
	}
	v.Unlaned = g.summariseKinds(g.rest)
	if drawn && len(g.members) > 1 {
		g.addLanes(&v, anchors)
	}
	return v
}

func legend(containers ...*Container) (list []band) {
	for i, b := range bands() {
		if slices.ContainsFunc(containers, func(c *Container) bool {
			return slices.Contains(visibleBands(c.drawing.whole), i)
		}) {
			list = append(list, b)
		}
	}
	return list
}
