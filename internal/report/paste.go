package report

import (
	"regexp"
	"strings"

	"yarnshim/internal/diagnose"
	"yarnshim/internal/printable"
)

// paste gives advice as options for the command that submits the job. Advice in plain sizes has none.
func paste(advice []diagnose.Advice) string {
	var options []string
	for _, a := range advice {
		switch setting := a.Setting + "=" + a.Value; {
		case strings.HasPrefix(a.Setting, "spark."):
			options = append(options, "--conf "+shellWord(setting))
		case strings.Contains(a.Setting, "."):
			options = append(options, shellWord("-D"+setting))
		}
	}
	return strings.Join(options, " ")
}

var plainWord = regexp.MustCompile(`^[\w.,:=+/@%-]+$`)

func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(printable.Line(text), "'", `'\''`) + "'"
}
