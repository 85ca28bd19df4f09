// Package version names the release that a binary was built from.
package version

// Version is set by the Makefile through the linker.
var Version = "devel"
