package diagnose

import (
	"strings"

	"yarnshim/internal/record"
)

// Brief is the diagnosis for a message that has already said how the container ended.
func (d Diagnosis) Brief() (reason, advice string) {
	reason = sentences(d.headline(), d.words.loan, d.words.reason)
	if d.Outcome == record.KilledMemory {
		reason = d.words.reason
	}
	var settings []string
	for _, a := range d.Advice {
		settings = append(settings, a.Paste())
	}
	if settings == nil {
		return reason, ""
	}
	if d.Advice[0].Setting == MemorySetting && len(settings) > 1 {
		settings[0] += " with"
	}
	advice = "Try " + strings.Join(settings, " ")
	if d.Outcome == record.KilledMemory {
		advice = "Its peak is only a lower bound on its need. " + advice
	}
	if len(d.Alternatives) > 0 {
		advice += "\nOr keep the size, and try " + d.Alternatives[0].Paste()
	}
	return reason, strings.TrimSpace(advice + "\n" + d.sizing.caveats())
}
