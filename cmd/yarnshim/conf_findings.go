package main

import (
	"fmt"
	"slices"
	"strings"

	"yarnshim/internal/conf/checks"
	"yarnshim/internal/text/printable"
)

// formatEach prints every finding in full.
func formatEach(findings []checks.Finding) string {
	var out strings.Builder
	for _, f := range findings {
		out.WriteString(formatFinding(f))
	}
	return out.String()
}

// formatFinding begins as a compiler would, for editors to follow.
func formatFinding(f checks.Finding) string {
	severity := inColour(map[string]string{checks.Error: red, checks.Warning: yellow}[f.Severity], f.Severity)
	property := strings.TrimLeft(printable.Line(f.Property)+" ", " ")
	label := map[bool]string{false: "fix", true: "fix (--fix does it)"}[f.Fixable]
	return fmt.Sprintf("%s: %s: %s[%s]\n    %s\n    %s: %s\n",
		placeOf(f), severity, property, f.Rule, printable.Line(f.Message), label, printable.Line(f.Fix))
}

func placeOf(f checks.Finding) string {
	return printable.Line(strings.TrimSuffix(fmt.Sprintf("%s:%d", f.File, f.Line), ":0"))
}

// formatBriefly folds findings with the same rule and fix into the first, and only names the remarks on defaults.
func formatBriefly(findings []checks.Finding) string {
	var order [][4]string
	var remarks []string
	repeats := map[[4]string][]checks.Finding{}
	for _, f := range findings {
		kind := [4]string{f.File, f.Rule, f.Severity, f.Fix}
		if f.Default {
			remarks = append(remarks, f.Rule)
			continue
		}
		if others := repeats[kind]; others != nil && others[0].Property == f.Property && others[0].Line == f.Line {
			kind[3] += f.Message // since naming its place again would say nothing
		}
		if repeats[kind] == nil {
			order = append(order, kind)
		}
		repeats[kind] = append(repeats[kind], f)
	}
	var out strings.Builder
	for _, kind := range order {
		out.WriteString(formatFinding(repeats[kind][0]) + formatRepeats(repeats[kind][1:]))
	}
	if remarks != nil {
		fmt.Fprintf(&out, "warnings about Hadoop's defaults, which --all explains: %s\n",
			strings.Join(slices.Compact(remarks), ", "))
	}
	return out.String()
}

func formatRepeats(repeats []checks.Finding) string {
	const mostNamed = 3
	if len(repeats) == 0 {
		return ""
	}
	var named []string
	for _, f := range repeats[:min(len(repeats), mostNamed)] {
		place := fmt.Sprintf("%s (line %d)", printable.Line(f.Property), f.Line)
		named = append(named, strings.TrimSuffix(place, " (line 0)"))
	}
	if more := len(repeats) - len(named); more > 0 {
		named = append(named, fmt.Sprintf("and %d more", more))
	}
	return "    also: " + strings.Join(named, ", ") + "\n"
}
