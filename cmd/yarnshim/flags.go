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
	fmt.Fprintf(os.Stderr, "yarnshim %s: %v\nSee \"yarnshim %[1]s --help\".\n", f.Name(), err)
	return misuse, false
}
