package yarnconf_test

import (
	"fmt"
	"log"
	"os"
	"path/filepath"

	"yarnshim/yarnconf"
)

// A file is written from a profile, sized in place, and read back.
func Example() {
	dir, err := os.MkdirTemp("", "")
	check(err)
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "yarn-site.xml")

	profile, _, err := yarnconf.Profile("yarnshim", "3.3.6")
	check(err)
	text, err := profile.Document()
	check(err)
	check(os.WriteFile(path, []byte(text), 0o644))

	sized, err := yarnconf.Node{MemoryMB: 65536, Cores: 16}.Properties()
	check(err)
	check(yarnconf.Edit(path, sized))

	file, err := yarnconf.Load(path)
	check(err)
	fmt.Println(file.Get("yarn.nodemanager.container-executor.class"))
	fmt.Println(file.Get("yarn.nodemanager.resource.memory-mb"))
	// Output:
	// yarnshim.Executor true <nil>
	// 57344 true <nil>
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
