// Package size reads, writes and subtracts amounts of memory. Every unit is binary, as in Hadoop and the JVM.
package size

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Units, and the range of sizes that make sense for a limit.
const (
	MiB = 1 << 20
	GiB = 1 << 30

	Min = MiB
	Max = 1 << 50
)

// Parse reads a size such as "512m", "1.5 GB", "2GiB" or a number of bytes.
func Parse(text string) (uint64, error) {
	lower := strings.ToLower(strings.TrimSpace(text))
	rest := strings.TrimLeft(lower, "0123456789.")
	number, err := strconv.ParseFloat(strings.TrimSuffix(lower, rest), 64)
	unit := strings.TrimSpace(rest)
	shift, known := unitShift(unit)
	switch bytes := math.Ldexp(number, shift); {
	case err != nil || !known:
		return 0, fmt.Errorf("%.60q is not a size; write a number and a unit, such as 512m or 1.5g", text)
	case bytes < Min && unit == "" && number > 0:
		return 0, fmt.Errorf("%.60q has no unit and would mean bytes; write %sm or %sg", text, lower, lower)
	case bytes < Min || bytes > Max:
		return 0, fmt.Errorf("%.60q is out of range; use a size from 1m to 1024t", text)
	default:
		return uint64(bytes), nil
	}
}

func unitShift(unit string) (shift int, known bool) {
	for i, prefix := range []string{"k", "m", "g", "t"} {
		if unit == prefix || unit == prefix+"b" || unit == prefix+"i" || unit == prefix+"ib" {
			return 10 * (i + 1), true
		}
	}
	return 0, unit == "" || unit == "b"
}

// Format writes a size in the form that Spark looks for in diagnostics: "512 MB", "1.25 GB".
// It rounds up, so that an overrun never reads as equal to a round limit.
func Format(bytes uint64) string {
	unit, name, steps := float64(MiB), "MB", 10.0
	if bytes >= GiB {
		unit, name, steps = GiB, "GB", 100
	}
	return strconv.FormatFloat(math.Ceil(float64(bytes)/unit*steps)/steps, 'f', -1, 64) + " " + name
}

// Subtract gives a - b, or 0 if b is the larger.
func Subtract(a, b uint64) uint64 { return a - min(a, b) }
