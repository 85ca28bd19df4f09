package main

import (
	"fmt"
	"os"
)

func archiveCommand([]string) int {
	fmt.Fprintln(os.Stderr, "yarnshim archive: not built yet")
	return misuse
}
