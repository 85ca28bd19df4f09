package yarnconf

import (
	"maps"
	"slices"
	"strings"

	"yarnshim/internal/conf/sitefile"
)

// Property is what a <property> element says of its name.
type Property struct {
	Value       string // as written: references are not expanded
	Final       bool
	Description string
}

// Properties are properties by name.
type Properties map[string]Property

// Document returns a whole file.
func (p Properties) Document() (string, error) {
	elements, err := p.Elements()
	if err != nil {
		return "", err
	}
	return `<?xml version="1.0" encoding="UTF-8"?>` + "\n<configuration>\n" + elements + "</configuration>\n", nil
}

// Elements returns the <property> elements alone, sorted by name.
func (p Properties) Elements() (string, error) {
	var out strings.Builder
	for _, name := range slices.Sorted(maps.Keys(p)) {
		property := sitefile.Property(p[name])
		if err := property.Check(name); err != nil {
			return "", err
		}
		out.WriteString("  " + property.Element(name, sitefile.Layout{Child: "\n    ", End: "\n  "}) + "\n")
	}
	return out.String(), nil
}
