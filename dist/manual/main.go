// Command manual writes a manual page for yarnshim and for each of its commands, from their --help.
//
// Usage: manual PROGRAM FOLDER
package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"yarnshim/internal/completion"
)

// writer writes the pages of one program.
type writer struct{ program, folder, release string }

func main() {
	if len(os.Args) != 3 {
		fmt.Fprintln(os.Stderr, "Usage: manual PROGRAM FOLDER")
		os.Exit(2)
	}
	if err := writeAll(os.Args[1], os.Args[2]); err != nil {
		fmt.Fprintln(os.Stderr, "manual:", err)
		os.Exit(1)
	}
}

func writeAll(program, folder string) error {
	w := writer{program: program, folder: folder}
	release, err := w.ask("--version")
	if err != nil {
		return err
	}
	w.release = strings.TrimSpace(release)
	return w.write([]string{"yarnshim"}, "enforce memory limits on YARN containers, and explain them")
}

func (w writer) ask(args ...string) (string, error) {
	cmd := exec.Command(w.program, args...)
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w", cmd, err)
	}
	return string(out), nil
}

// write writes the page of the command that words call, and those of the commands that its help lists.
func (w writer) write(words []string, summary string) error {
	help, err := w.ask(slices.Concat(words[1:], []string{"--help"})...)
	if err != nil {
		return err
	}
	p := page{name: strings.Join(words, "-"), summary: summary, release: w.release, help: help}
	if len(words) > 1 {
		p.related = append(p.related, strings.Join(words[:len(words)-1], "-"))
	}
	for name, summary := range completion.Listed(help) {
		if slices.Contains(words, name) {
			return fmt.Errorf("%q has no help of its own", strings.Join(words, " "))
		}
		if err := w.write(slices.Concat(words, []string{name}), summary); err != nil {
			return err
		}
		p.related = append(p.related, p.name+"-"+name)
	}
	return os.WriteFile(filepath.Join(w.folder, p.name+".1"), []byte(p.roff()), 0o644)
}
