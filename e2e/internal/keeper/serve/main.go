// Command serve is the process behind package keeper, which builds and starts it.
package main

import (
	"fmt"
	"os"

	"yarnshim/e2e/internal/keeper"
)

func main() {
	if err := keeper.Serve(); err != nil {
		fmt.Fprintln(os.Stderr, "keeper:", err)
		os.Exit(1)
	}
}
