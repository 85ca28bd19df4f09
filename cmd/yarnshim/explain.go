package main

import (
	"fmt"
	"os"
)

func explainCommand([]string) int {
	fmt.Fprintln(os.Stderr, "yarnshim explain: not built yet")
	return misuse
}
