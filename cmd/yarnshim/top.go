package main

import (
	"fmt"
	"os"
)

func topCommand([]string) int {
	fmt.Fprintln(os.Stderr, "yarnshim top: not built yet")
	return misuse
}
