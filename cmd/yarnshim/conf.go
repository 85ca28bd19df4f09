package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"

	"yarnshim/internal/conf/atomicfile"
	"yarnshim/internal/conf/cfgtext"
	"yarnshim/internal/conf/release"
	"yarnshim/internal/conf/sitefile"
	"yarnshim/internal/printable"
)

func confCommands() []command {
	return []command{
		{"render", "write a file or a template's fragment from a profile and data", confRender},
		{"check", "find settings that are wrong, or have no effect", confCheck},
		{"get", "print a value as Hadoop resolves it", confGet},
		{"set", "set values in place", confSet},
		{"unset", "remove values in place", confUnset},
		{"enable", "switch a node's two files to yarnshim", confEnable},
		{"disable", "switch them back", confDisable},
		{"import", "turn a file into data for Hiera and for render", confImport},
	}
}

func confHelp() string {
	var list strings.Builder
	for _, c := range confCommands() {
		fmt.Fprintf(&list, "  %-11s %s\n", c.name, c.summary)
	}
	return `Usage: yarnshim conf COMMAND [ARGUMENT...]

Writes, edits and checks yarn-site.xml and container-executor.cfg.

Commands:
` + list.String() + `
"yarnshim conf COMMAND --help" says more.

Example:
  yarnshim conf check /etc/hadoop/conf/yarn-site.xml
`
}

func confCommand(args []string) int {
	f, all, chosen := newFlags("conf", confHelp()), confCommands(), -1
	status, ok := f.parse(args, func() error {
		if f.NArg() == 0 {
			return errors.New("a command must follow, such as check or render")
		} else if chosen = slices.IndexFunc(all, func(c command) bool { return c.name == f.Arg(0) }); chosen < 0 {
			return fmt.Errorf("unknown command %q", f.Arg(0))
		}
		return nil
	})
	if !ok {
		return status
	}
	return all[chosen].run(f.Args()[1:])
}

// confCall is one call of a conf command.
type confCall struct {
	flags
	operands  []string
	kind      string
	hadoop    string
	version   release.Version
	usedStdin bool
}

func newConfCall(name, help string) *confCall { return &confCall{flags: newFlags("conf "+name, help)} }

// run parses the arguments, of which from least to most must be operands, and does the work.
// An error from that gives status 2.
func (c *confCall) run(args []string, least, most int, work func() (status int, err error)) int {
	status, ok := c.parseMixed(args, func(operands []string) error {
		usage, _, _ := strings.Cut(strings.TrimPrefix(c.help, "Usage: "), "\n")
		if c.operands = operands; len(operands) < least || len(operands) > most {
			return errors.New("call it as: " + usage)
		}
		return nil
	})
	if !ok {
		return status
	}
	status, err := work()
	if err != nil {
		c.note("%v", err)
		return misuse
	}
	return status
}

func (c *confCall) note(format string, args ...any) {
	fmt.Fprintf(os.Stderr, "yarnshim %s: %s\n", c.Name(), printable.Line(fmt.Sprintf(format, args...)))
}

// choice adds an option that takes one of some words.
func (c *confCall) choice(into *string, name string, words ...string) {
	c.Func(name, "", func(word string) error {
		if *into = word; !slices.Contains(words, word) {
			return errors.New("use one of " + strings.Join(words, ", "))
		}
		return nil
	})
}

// repeated adds an option that may be given many times.
func (c *confCall) repeated(name string) *[]string {
	var values []string
	c.Func(name, "", func(value string) error { values = append(values, value); return nil })
	return &values
}

func (c *confCall) addKind() { c.choice(&c.kind, "kind", "site", "cfg") }

func (c *confCall) addHadoop() {
	c.Func("hadoop", "", func(text string) (err error) {
		c.hadoop = text
		c.version, err = release.Parse(text)
		return err
	})
}

// isCfg goes by --kind, or else by the first operand's name.
func (c *confCall) isCfg() bool {
	return c.kind == "cfg" || c.kind == "" && strings.HasSuffix(c.operands[0], ".cfg")
}

// read returns a file, or for "-" standard input.
func (c *confCall) read(path string) ([]byte, error) {
	if path != "-" {
		return atomicfile.Read(path)
	} else if c.usedStdin {
		return nil, errors.New("standard input is named twice; give a file for one")
	}
	c.usedStdin = true
	return atomicfile.ReadAll(path, os.Stdin)
}

func (c *confCall) readSite(path string) (*sitefile.File, error) {
	content, err := c.read(path)
	if err != nil {
		return nil, err
	}
	return sitefile.Parse(path, content)
}

func (c *confCall) readCfg(path string) (*cfgtext.File, error) {
	content, err := c.read(path)
	if err != nil {
		return nil, err
	}
	return cfgtext.Parse(path, content)
}

// assignments reads NAME=VALUE arguments. It quotes none, since a value may be a secret.
func assignments(args []string) (map[string]string, error) {
	all := map[string]string{}
	for i, arg := range args {
		name, value, found := strings.Cut(arg, "=")
		if !found {
			return nil, fmt.Errorf("assignment %d has no =; write KEY=VALUE as one argument", i+1)
		}
		all[name] = value
	}
	return all, nil
}

func writeOut(text string, err error) (status int, _ error) {
	if err == nil {
		_, err = os.Stdout.WriteString(text)
	}
	return 0, err
}

func writeJSON(value any) error {
	out := json.NewEncoder(os.Stdout)
	out.SetIndent("", "  ")
	out.SetEscapeHTML(false)
	return out.Encode(value)
}

// The colours of conf's output.
const (
	confRed    = "31"
	confGreen  = "32"
	confYellow = "33"
)

func stdoutIsTerminal() bool { return term.IsTerminal(int(os.Stdout.Fd())) }

func confPaint(colour, text string) string {
	if colour == "" || !stdoutIsTerminal() || os.Getenv("NO_COLOR") != "" || cmp.Or(os.Getenv("TERM"), "dumb") == "dumb" {
		return text
	}
	return "\x1b[" + colour + "m" + text + "\x1b[0m"
}
