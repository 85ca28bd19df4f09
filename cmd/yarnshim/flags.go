package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
)

// flags is a command's options and its help.
type flags struct {
	*flag.FlagSet
	help string
}

func newFlags(command, help string) flags {
	set := flag.NewFlagSet(command, flag.ContinueOnError)
	set.SetOutput(io.Discard)
	return flags{set, help}
}

// parseMixed is parse for a command whose options may also follow its operands, which it hands to check.
func (f flags) parseMixed(args []string, check func(operands []string) error) (status int, ok bool) {
	return f.parse(args, func() error {
		var operands []string
		for rest := f.Args(); len(rest) > 0; rest = f.Args() {
			if taken := len(args) - len(rest); taken > 0 && args[taken-1] == "--" {
				return check(append(operands, rest...))
			}
			operands, args = append(operands, rest[0]), rest[1:]
			if err := f.Parse(args); err != nil {
				return err
			}
		}
		return check(operands)
	})
}

// parseOptions is parse for a command that takes no operands.
func (f flags) parseOptions(args []string, check func() error) (status int, ok bool) {
	return f.parseMixed(args, func(operands []string) error {
		if len(operands) > 0 {
			return fmt.Errorf("%q is not an option", operands[0])
		}
		return check()
	})
}

// parse reads the arguments and then runs check. If ok is false, the command must exit with status.
func (f flags) parse(args []string, check func() error) (status int, ok bool) {
	err := f.Parse(args)
	if err == nil {
		err = check()
	}
	switch {
	case err == nil:
		return 0, true
	case errors.Is(err, flag.ErrHelp):
		fmt.Print(f.help)
		return 0, false
	}
	notify(f.Name(), "%v", err)
	fmt.Fprintf(os.Stderr, "See \"yarnshim %s --help\".\n", f.Name())
	return misuse, false
}
