package main

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
)

// series is the samples of one quantity.
type series []float64

func (s series) median() float64 {
	sorted := slices.Sorted(slices.Values(s))
	return (sorted[(len(s)-1)/2] + sorted[len(s)/2]) / 2
}

func (s series) format(unit string) string {
	if len(s) == 0 {
		return ""
	}
	text := strings.TrimSpace(figure(s.median()) + " " + unit)
	if len(s) > 1 {
		text += fmt.Sprintf(" (%s to %s)", figure(slices.Min(s)), figure(slices.Max(s)))
	}
	return text
}

// figure keeps three digits, or all those before the point.
func figure(value float64) string {
	if math.Abs(value) >= 100 {
		return strconv.FormatFloat(value, 'f', 0, 64)
	}
	return strconv.FormatFloat(value, 'g', 3, 64)
}

// line is a line of the table. It may lack a baseline, or a target.
type line struct {
	measure, unit      string
	baseline, yarnshim series
	target             target
}

type target struct {
	text string
	met  func(line) bool
}

// ratio is yarnshim's median over the baseline's. Without both it is NaN, which meets no target.
func (l line) ratio() float64 {
	if len(l.baseline) == 0 || len(l.yarnshim) == 0 {
		return math.NaN()
	}
	return l.yarnshim.median() / l.baseline.median()
}

func ratioAtMost(most float64, text string) target {
	return target{text, func(l line) bool { return l.ratio() <= most }}
}

func medianAtMost(most float64, text string) target {
	return target{text, func(l line) bool { return l.yarnshim.median() <= most }}
}

func addedAtMost(most float64, text string) target {
	return target{text, func(l line) bool {
		return len(l.baseline) > 0 &&
			l.yarnshim.median()-l.baseline.median() <= most
	}}
}

func worstAtMost(most float64, text string) target {
	return target{text, func(l line) bool { return slices.Max(l.yarnshim) <= most }}
}

func medianAndWorstAtMost(median, worst float64, text string) target {
	return target{text, func(l line) bool { return l.yarnshim.median() <= median && slices.Max(l.yarnshim) <= worst }}
}

func (l line) cells() []string {
	var ratio, met string
	if r := l.ratio(); !math.IsNaN(r) && !math.IsInf(r, 0) {
		ratio = figure(r)
	}
	if l.target.met != nil {
		met = "**no**"
		if len(l.yarnshim) > 0 && l.target.met(l) {
			met = "yes"
		}
	}
	return []string{l.measure, l.baseline.format(l.unit), l.yarnshim.format(l.unit), ratio, l.target.text, met}
}

func printTable(w io.Writer, results []*result) {
	printCells(w, "Measure", "Baseline: median (least to greatest)", "yarnshim: median (least to greatest)", "Ratio",
		"Target", "Met")
	printCells(w, slices.Repeat([]string{"---"}, 6)...)
	var notes []string
	for _, r := range results {
		if r.err != nil {
			printCells(w, fmt.Sprintf("`%s` was not measured: %s", r.name, firstLine(r.err)), "", "", "", "", "**no**")
			continue
		}
		for _, l := range r.lines(r) {
			printCells(w, l.cells()...)
		}
		for _, note := range r.notes {
			notes = append(notes, fmt.Sprintf("- `%s`: %s\n", r.name, note))
		}
	}
	if len(notes) > 0 {
		fmt.Fprint(w, "\n", strings.Join(notes, ""))
	}
}

func printCells(w io.Writer, cells ...string) {
	for _, cell := range cells {
		fmt.Fprintf(w, "| %s ", strings.ReplaceAll(cell, "|", `\|`))
	}
	fmt.Fprintln(w, "|")
}

func firstLine(err error) string {
	text, _, _ := strings.Cut(err.Error(), "\n")
	return text
}
