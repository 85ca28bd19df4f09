package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"unicode/utf16"

	"yarnshim/internal/diagnose"
	"yarnshim/internal/source"
)

// JSON writes every container, whatever All says. No list is null.
func (e Explanation) JSON(w io.Writer) error {
	containers, applications := together(e.sorted())
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(struct {
		Containers   []diagnose.Diagnosis   `json:"containers"`
		Applications []diagnose.Application `json:"applications"`
		Problems     []source.Problem       `json:"problems"`
	}{containers, applications, append([]source.Problem{}, e.Problems...)})
	if err != nil {
		return err
	}
	return writeInert(w, text.String())
}

// writeInert escapes what JSON allows in a string but a terminal acts on, such as U+009B.
func writeInert(w io.Writer, text string) error {
	var out bytes.Buffer
	out.Grow(len(text))
	for _, r := range text {
		if r < 0x7f || strconv.IsPrint(r) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	_, err := out.WriteTo(w)
	return err
}
