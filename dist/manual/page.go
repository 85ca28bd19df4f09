package main

import (
	"fmt"
	"strings"
)

// page is one manual page.
type page struct {
	name, summary, release, help string
	related                      []string
}

// roff sorts the help's paragraphs into the usual sections.
func (p page) roff() string {
	sections := map[string]string{}
	for paragraph := range strings.SplitSeq(strings.Trim(p.help, "\n"), "\n\n") {
		heading, body := classify(paragraph)
		sections[heading] += ".PP\n" + body
	}
	sections["SEE ALSO"] = ".ad l\n.nh\n" + text(strings.Join(p.related, "(1), ")+"(1), /usr/share/doc/yarnshim/README.md")
	out := fmt.Sprintf(".TH %s 1 \"\" \"%s\"\n.SH NAME\n%s", strings.ToUpper(p.name), p.release, text(p.name+" - "+p.summary))
	for _, heading := range []string{"SYNOPSIS", "DESCRIPTION", "COMMANDS", "OPTIONS", "EXIT STATUS", "EXAMPLES", "SEE ALSO"} {
		if body := sections[heading]; body != "" {
			out += ".SH " + heading + "\n" + strings.TrimPrefix(body, ".PP\n")
		}
	}
	return out
}

func classify(paragraph string) (heading, body string) {
	label, rest, _ := strings.Cut(paragraph, ":")
	switch {
	case label == "Usage":
		return "SYNOPSIS", lines(rest)
	case label == "Example" || label == "Examples":
		return "EXAMPLES", lines(rest)
	case label == "Exit status":
		return "EXIT STATUS", prose(strings.TrimSpace(rest))
	case label == "Commands":
		return "COMMANDS", prose(strings.TrimPrefix(rest, "\n"))
	case label == "Options":
		return "OPTIONS", prose(strings.TrimPrefix(rest, "\n"))
	case strings.HasPrefix(paragraph, "  -"):
		return "OPTIONS", prose(paragraph)
	}
	return "DESCRIPTION", prose(paragraph)
}

// lines keeps each line on one of its own.
func lines(paragraph string) string {
	var out []string
	for line := range strings.Lines(strings.TrimSpace(paragraph)) {
		out = append(out, text(strings.TrimSpace(line)))
	}
	return ".na\n.nh\n" + strings.Join(out, ".br\n") + ".hy\n.ad\n"
}

// prose turns each line that is indented by two spaces into an entry of a list. What is indented further continues it.
func prose(paragraph string) (out string) {
	for line := range strings.Lines(paragraph) {
		content := strings.TrimSpace(line)
		switch term, meaning, _ := strings.Cut(content, "  "); {
		case strings.HasPrefix(line, "   "):
			out += ".br\n" + text(content)
		case strings.HasPrefix(line, "  "):
			out += ".TP\n.B " + text(term) + text(strings.TrimSpace(meaning))
		default:
			out += text(content)
		}
	}
	return out
}

// text makes one line that roff takes for no request, and prints so that it can be pasted into a shell.
func text(line string) string {
	if line == "" {
		return ""
	}
	escape := strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, `"`, `\(dq`, "`", `\(ga`, "~", `\(ti`, "^", `\(ha`)
	return `\&` + escape.Replace(line) + "\n"
}
