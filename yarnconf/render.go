// Package yarnconf reads, edits and writes Hadoop's configuration XML, such as yarn-site.xml.
//
// It reads a file as Hadoop's Configuration class does from 3.0 on, and never fetches a URL.
// An edit changes only the bytes that it must.
package yarnconf

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"yarnshim/internal/conf/xmltext"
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
		if err := p[name].check(name); err != nil {
			return "", err
		}
		out.WriteString("  " + p[name].element(name, "\n  ", "  ") + "\n")
	}
	return out.String(), nil
}

func (p Property) check(name string) error {
	if name == "" || name != trim(name) {
		return fmt.Errorf("the name %.60q is empty or has space around it; remove the space", name)
	}
	for _, text := range []string{name, p.Value, p.Description} {
		if err := xmltext.Check(text); err != nil {
			return fmt.Errorf("%.200q: %w", name, err)
		}
	}
	return nil
}

// element is plain elements with escaped text, the one form that every Hadoop reads alike.
// newline is a line end and the element's own indent.
func (p Property) element(name, newline, indent string) string {
	child := func(tag, text string) string { return newline + indent + xmltext.Element(tag, text) }
	text := "<property>" + child("name", name) + child("value", p.Value)
	if p.Final {
		text += child("final", "true")
	}
	if p.Description != "" {
		text += child("description", p.Description)
	}
	return text + newline + "</property>"
}

// trim is Java's String.trim.
func trim(text string) string { return strings.TrimFunc(text, func(r rune) bool { return r <= ' ' }) }
