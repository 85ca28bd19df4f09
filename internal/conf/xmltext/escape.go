// Package xmltext reads and writes XML at the level of bytes, for edits that leave the rest of a file alone.
package xmltext

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

// Escape keeps text on one line, so that no change of line ends or indent can alter it.
// The result has no "<%" or "%>" either, and so is literal in ERB and EPP.
func Escape(text string) string {
	if !strings.ContainsAny(text, "&<>\n\r\u0085\u2028") {
		return text
	}
	return strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;",
		"\n", "&#10;", "\r", "&#13;", "\u0085", "&#133;", "\u2028", "&#8232;").Replace(text)
}

// Element returns an element that holds text.
func Element(tag, text string) string { return "<" + tag + ">" + Escape(text) + "</" + tag + ">" }

// Check reports text that no XML document can hold.
func Check(text string) error {
	if !utf8.ValidString(text) {
		return errors.New("the text is not UTF-8; convert it")
	}
	for _, r := range text {
		if r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xFFFE || r == 0xFFFF {
			return fmt.Errorf("XML cannot hold the character %U; remove it", r)
		}
	}
	return nil
}
