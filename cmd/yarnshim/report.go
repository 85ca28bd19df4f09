package main

import (
	"fmt"
	"os"
)

func reportCommand([]string) int {
	fmt.Fprintln(os.Stderr, "yarnshim report: not built yet")
	return misuse
}
