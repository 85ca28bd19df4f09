package main

import (
	"fmt"
	"os"
)

func metricsCommand([]string) int {
	fmt.Fprintln(os.Stderr, "yarnshim metrics: not built yet")
	return misuse
}
