package report

import (
	"fmt"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"yarnshim/internal/text/size"
)

func sizeOrDash(bytes uint64) string {
	if bytes == 0 {
		return "-"
	}
	return size.Format(bytes)
}

func formatAverage(bytes float64) string {
	if bytes < 10*size.GiB {
		return size.Format(uint64(bytes))
	}
	return withCommas(int(bytes/size.GiB)) + " GB"
}

func withCommas(n int) string { return message.NewPrinter(language.English).Sprint(n) }

func countOf(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return withCommas(n) + " " + noun + "s"
}

func gbHours(byteSeconds float64) string {
	switch n := byteSeconds / size.GiB / 3600; {
	case n >= 10:
		return message.NewPrinter(language.English).Sprintf("%.0f", n)
	case n > 0 && n < 0.001:
		return "<0.001"
	default:
		return fmt.Sprintf("%.2g", n)
	}
}

func percent(part, all float64) string {
	if all == 0 {
		return "-"
	}
	return fmt.Sprintf("%.0f%%", 100*part/all)
}
