// Command container-executor is a drop-in for Hadoop's program of the same name.
package main

import (
	"os"

	"yarnshim/shim"
)

func main() { os.Exit(shim.Main()) }
