package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"

	"yarnshim/internal/completion"
)

const completionHelp = `Usage: yarnshim completion bash|zsh|fish

Prints a script that completes yarnshim's commands, options and their values.

Exit status: 0; 2 for a wrong call.

Examples:
  source <(yarnshim completion bash)
  yarnshim completion zsh > "${fpath[1]}/_yarnshim"
  yarnshim completion fish > ~/.config/fish/completions/yarnshim.fish
`

func completionCommand(args []string) int {
	f := newFlags("completion", completionHelp)
	var write func([]completion.Command) string
	status, ok := f.parse(args, func() error {
		shells := map[string]func([]completion.Command) string{"bash": completion.Bash, "zsh": completion.Zsh, "fish": completion.Fish}
		if write = shells[f.Arg(0)]; write == nil || f.NArg() > 1 {
			return errors.New("name one shell: bash, zsh or fish")
		}
		return nil
	})
	if !ok {
		return status
	}
	all, err := completion.Discover(ownHelp)
	if err == nil {
		_, err = os.Stdout.WriteString(write(all))
	}
	return failure("completion", err)
}

// ownHelp asks this program, so that the completions cannot differ from the help.
func ownHelp(words []string) (string, error) {
	out, err := exec.Command("/proc/self/exe", append(words, "--help")...).Output()
	if err != nil {
		return "", fmt.Errorf("read the help of %q: %w", words, err)
	}
	return string(out), nil
}
