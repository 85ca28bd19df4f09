// Package completion writes shells' completions from the commands' own help.
//
// A help lists commands below a line "Commands:", and each option on a line such as "  --name VALUE   text".
// A value written as a|b|c is one of those words, and FILE, DIR, PATH and URL are completed as files.
package completion

import (
	"iter"
	"regexp"
	"slices"
	"strings"
)

// Command is the program or a command of it.
type Command struct {
	path     []string
	words    []word // the commands beneath it, or the choices for its operand
	options  []option
	branches bool // its words are commands
}

type word struct{ name, summary string }

type option struct {
	word
	value string // as the help writes it; empty for a switch
}

func (o option) choices() []string {
	if !strings.Contains(o.value, "|") {
		return nil
	}
	return strings.Split(o.value, "|")
}

func (o option) takesFile() bool {
	return slices.Contains([]string{"FILE", "DIR", "PATH", "URL"}, o.value)
}

// Discover reads the program's help, and that of every command beneath it.
func Discover(help func(path []string) (string, error)) ([]Command, error) {
	all := []Command{{}}
	for i := 0; i < len(all); i++ {
		text, err := help(slices.Clone(all[i].path))
		if err != nil {
			return nil, err
		}
		if all[i].read(text); all[i].branches {
			for _, w := range all[i].words {
				all = append(all, Command{path: append(slices.Clone(all[i].path), w.name)})
			}
		}
	}
	all[0].options = append(all[0].options, option{word: word{"--version", "print the release"}})
	return all, nil
}

// Listed gives the name and summary of each command that a help lists.
func Listed(help string) iter.Seq2[string, string] {
	_, list, _ := strings.Cut(help, "\nCommands:\n")
	list, _, _ = strings.Cut(list, "\n\n")
	return func(yield func(string, string) bool) {
		for _, entry := range regexp.MustCompile(`(?m)^  (\S+) +(.+)$`).FindAllStringSubmatch(list, -1) {
			if !yield(entry[1], entry[2]) {
				return
			}
		}
	}
}

func (c *Command) read(help string) {
	for name, summary := range Listed(help) {
		c.words, c.branches = append(c.words, word{name, summary}), true
	}
	if m := regexp.MustCompile(`^Usage:.* (\w+(?:\|\w+)+)\n`).FindStringSubmatch(help); m != nil && !c.branches {
		for _, name := range strings.Split(m[1], "|") {
			c.words = append(c.words, word{name: name})
		}
	}
	for _, m := range regexp.MustCompile(`(?m)^  (--[a-z][\w-]*)(?: (\S+))?(?:  +|\n   +)(.*)$`).FindAllStringSubmatch(help, -1) {
		summary, _, _ := strings.Cut(m[3], "; ")
		c.options = append(c.options, option{word{m[1], strings.TrimRight(summary, ",;")}, m[2]})
	}
	c.options = append(c.options, option{word: word{"--help", "say how to use it"}})
}

func (c Command) key() string { return strings.Join(append([]string{"yarnshim"}, c.path...), " ") }

func (c Command) wordNames() (names []string) {
	for _, w := range c.words {
		names = append(names, w.name)
	}
	return names
}
