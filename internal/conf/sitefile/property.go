package sitefile

import (
	"fmt"

	"yarnshim/internal/conf/xmltext"
)

// Property is what an element says of its name.
type Property struct {
	Value       string
	Final       bool
	Description string
}

// Check reports a property that cannot be written. It never quotes the value, which may be a secret.
func (p Property) Check(name string) error {
	if name == "" || name != Trim(name) {
		return fmt.Errorf("the name %.60q is empty or has space around it; remove the space", name)
	}
	for _, text := range []string{name, p.Value, p.Description} {
		if err := xmltext.Check(text); err != nil {
			return fmt.Errorf("%.200q: %w", name, err)
		}
	}
	return nil
}

// Layout is the space inside a property element: before each child, and before the end tag.
type Layout struct{ Child, End string }

// Element is plain elements with escaped text, the one form that every Hadoop reads alike.
func (p Property) Element(name string, l Layout) string {
	text := "<property>" + l.Child + xmltext.Element("name", name) + l.Child + xmltext.Element("value", p.Value)
	if p.Final {
		text += l.Child + xmltext.Element("final", "true")
	}
	if p.Description != "" {
		text += l.Child + xmltext.Element("description", p.Description)
	}
	return text + l.End + "</property>"
}
