package main

import (
	"fmt"
	"os"
)

func confCommand([]string) int {
	fmt.Fprintln(os.Stderr, "yarnshim conf: not built yet")
	return misuse
}
