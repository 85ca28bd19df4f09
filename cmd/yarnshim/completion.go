package main

import (
	"fmt"
	"os"
)

func completionCommand([]string) int {
	fmt.Fprintln(os.Stderr, "yarnshim completion: not built yet")
	return misuse
}
