package procfs

import (
	"bytes"
	"fmt"
	"os"
)

// HeldAtMost returns p's anonymous, shared and swapped bytes from its status file, with every shared
// page counted in full. Before Linux 4.5 that file does not split RSS, so file pages count too.
// Unlike smaps, it is cheap at any size and waits for no lock.
func (f FS) HeldAtMost(p Process) (uint64, error) {
	path := f.memoryDir(p) + "/status"
	text, err := os.ReadFile(path)
	if err != nil {
		return 0, err
	}
	held, err := parseStatus(text)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", path, err)
	}
	return held, nil
}

func parseStatus(text []byte) (uint64, error) {
	var resident, file, swap uint64
	for line := range bytes.Lines(text) {
		key, value, _ := bytes.Cut(line, []byte(":"))
		var err error
		switch string(key) {
		case "VmRSS":
			resident, err = kilobytes(value)
		case "RssFile":
			file, err = kilobytes(value)
		case "VmSwap":
			swap, err = kilobytes(value)
		}
		if err != nil {
			return 0, err
		}
	}
	return resident - min(file, resident) + swap, nil
}
