package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
)

// flags adds flags to a command. A flag with a value is named as the help shows it, such as "html FILE". Shells
// complete a placeholder a|b|c with those words, and FILE, DIR, PATH and URL with files.
type flags struct{ cmd *cobra.Command }

func flagsOf(cmd *cobra.Command) flags {
	cmd.DisableFlagsInUseLine = true
	cmd.Flags().SortFlags = false
	return flags{cmd}
}

// flagValue is a pflag.Value that hands its text to a function.
type flagValue struct {
	placeholder string
	set         func(string) error
}

func (v flagValue) Set(text string) error { return v.set(text) }
func (v flagValue) Type() string          { return v.placeholder }
func (flagValue) String() string          { return "" }

func (f flags) Func(set func(string) error, spec, usage string) {
	name, placeholder, _ := strings.Cut(spec, " ")
	f.cmd.Flags().Var(flagValue{placeholder, set}, name, usage)
	complete := cobra.NoFileCompletions
	if strings.Contains(placeholder, "|") {
		complete = cobra.FixedCompletions(strings.Split(placeholder, "|"), cobra.ShellCompDirectiveNoFileComp)
	}
	if !slices.Contains([]string{"FILE", "DIR", "PATH", "URL"}, placeholder) {
		_ = f.cmd.RegisterFlagCompletionFunc(name, complete) // fails only for an unknown flag
	}
}

func (f flags) Bool(into *bool, name, usage string) { f.cmd.Flags().BoolVar(into, name, false, usage) }

func (f flags) String(into *string, spec, usage string) {
	f.Func(func(text string) error { *into = text; return nil }, spec, usage)
}

// List adds a flag that may be repeated.
func (f flags) List(into *[]string, spec, usage string) {
	f.Func(func(text string) error { *into = append(*into, text); return nil }, spec, usage)
}

func (f flags) Int(into *int, spec, usage string) {
	f.Func(func(text string) error {
		n, err := strconv.ParseInt(text, 0, 0)
		if err != nil {
			return errors.New("write a whole number")
		}
		*into = int(n)
		return nil
	}, spec, usage)
}

// Choice adds a flag that takes only the words of its placeholder.
func (f flags) Choice(into *string, spec, usage string) {
	words := strings.Split(strings.Fields(spec)[1], "|")
	f.Func(func(word string) error {
		if !slices.Contains(words, word) {
			return errors.New("use one of " + strings.Join(words, ", "))
		}
		*into = word
		return nil
	}, spec, usage)
}

// parseInto returns a setter that stores what parse makes of the text.
func parseInto[T any](into *T, parse func(string) (T, error)) func(string) error {
	return func(text string) (err error) {
		*into, err = parse(text)
		return err
	}
}

const flagsComeFirst = "flags come first"

// endAtFirstOperand leaves all that follows the first operand unparsed. Otherwise flags may stand anywhere before "--".
func (f flags) endAtFirstOperand() {
	f.cmd.Flags().SetInterspersed(false)
	f.cmd.Annotations = map[string]string{flagsComeFirst: "true"} // pflag has no getter
}

func noOperands(_ *cobra.Command, operands []string) error {
	if len(operands) > 0 {
		return fmt.Errorf("%q is not an option", operands[0])
	}
	return nil
}

// normalizeFlags makes cobra read arguments as Go's flag package does: a long flag may have one dash, and nothing
// after --help, --version or an unknown flag is read. Operands and the values of flags stay as they are.
func normalizeFlags(cmd *cobra.Command, args []string) []string {
	args = slices.Clone(args)
	for i := 0; i < len(args); i++ {
		arg := args[i]
		sub := slices.IndexFunc(cmd.Commands(), func(c *cobra.Command) bool { return c.Name() == arg })
		isOperand := arg == "-" || !strings.HasPrefix(arg, "-")
		switch {
		case sub >= 0:
			cmd = cmd.Commands()[sub]
		case arg == "--" && cmd.HasParent() && cmd.HasSubCommands(): // cobra would not look past it for the command
			return append(args[:i], normalizeFlags(cmd, args[i+1:])...)
		case arg == "--", isOperand && cmd.Annotations[flagsComeFirst] != "":
			return args
		case !isOperand:
			args[i] = "--" + strings.TrimPrefix(arg[1:], "-")
			name, _, hasValue := strings.Cut(args[i][2:], "=")
			switch flag := cmd.Flags().Lookup(name); {
			case name == "h" || name == "help":
				return append(args[:i], "--help")
			case flag == nil || name == "version":
				return args[:i+1]
			case flag.NoOptDefVal == "" && !hasValue:
				i++ // the next argument is its value
			}
		}
	}
	return args
}

func parseTimeout(text string) (time.Duration, error) {
	timeout, err := time.ParseDuration(text)
	if err != nil || timeout <= 0 {
		return 0, errors.New("write a length of time, such as 30s or 2m")
	}
	return timeout, nil
}
