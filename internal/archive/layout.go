package archive

import (
	"cmp"
	"regexp"
	"strings"
	"time"
)

const (
	formatPrefix = "_yarnshim-format-"
	formatName   = formatPrefix + "1" // an empty file at the top

	summariesTable = "containers"
	recordsTable   = "records"
	droppedTable   = "dropped"
	stagingDir     = "_staging"
	dayPrefix      = "day="
	suffix         = ".jsonl.gz"

	dirMode  = 0o750
	fileMode = 0o640
)

// IsFormatFile reports whether a file of this name makes its folder an archive.
func IsFormatFile(name string) bool { return strings.HasPrefix(name, formatPrefix) }

// days returns the midnights that begin a table's partitions.
func (a *Archive) days(table string) ([]time.Time, error) {
	names, err := a.list(table)
	var days []time.Time
	for _, name := range names {
		if day, err := time.Parse(dayPrefix+time.DateOnly, name); err == nil {
			days = append(days, day)
		}
	}
	return days, err
}

func dayOf(t time.Time) time.Time { return t.UTC().Truncate(24 * time.Hour) }

func partition(table string, day time.Time) string {
	return table + "/" + day.Format(dayPrefix+time.DateOnly)
}

// isHidden is Hadoop's rule for the files in a table that are not its data.
func isHidden(name string) bool { return strings.HasPrefix(name, "_") || strings.HasPrefix(name, ".") }

var unsafeInName = regexp.MustCompile(`^[^a-zA-Z0-9]|[^a-zA-Z0-9.-]`)

// fileStem is what a node's files are named for. Nodes may share one.
func fileStem(node string) string {
	name := unsafeInName.ReplaceAllString(cmp.Or(node, "unknown"), "-")
	return strings.ToLower(name[:min(len(name), 100)])
}

var applicationID = regexp.MustCompile(`^(application_\d{1,20}_\d{2,10})\d\d$`)

// markerName names the empty file which says that a day has records of a run of 100 applications.
func markerName(application string) string {
	if m := applicationID.FindStringSubmatch(application); m != nil {
		return "_" + m[1] + "xx"
	}
	return "_application_other"
}

// nodeDayOf returns what the parts of one node and day have in common, in either table.
func nodeDayOf(name string) string {
	_, name, _ = strings.Cut(name, "/")
	name, _, _ = strings.Cut(name, "_")
	return name
}
