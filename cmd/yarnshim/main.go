// Command yarnshim is the part of yarnshim that anyone may run.
package main

import (
	"fmt"
	"os"

	"yarnshim/internal/stage"
	"yarnshim/internal/version"
)

const usage = `yarnshim enforces memory limits on YARN containers, and on any other command.

Usage:
  yarnshim run --memory SIZE [options] -- COMMAND [ARGUMENT...]
        run a command under a memory limit
  yarnshim doctor [options]
        check this node, and launch a trial container
  yarnshim --version

"yarnshim COMMAND --help" says more.

Example:
  yarnshim run --memory 512m -- python3 train.py
`

// misuse is the exit status for a call that cannot be used.
const misuse = 2

func main() { os.Exit(dispatch(os.Args[1:])) }

func dispatch(args []string) int {
	if len(args) == 0 {
		fmt.Fprint(os.Stderr, usage)
		return misuse
	}
	switch args[0] {
	case "run":
		return runCommand(args[1:])
	case "doctor":
		return doctorCommand(args[1:])
	case stage.Flag:
		return stage.Main(args[1:])
	case "--version", "version":
		fmt.Println("yarnshim", version.Version)
	case "--help", "-h", "help":
		fmt.Print(usage)
	default:
		fmt.Fprintf(os.Stderr, "yarnshim: unknown command %q; see \"yarnshim --help\"\n", args[0])
		return misuse
	}
	return 0
}
