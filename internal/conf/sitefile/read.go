package sitefile

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/beevik/etree"

	"yarnshim/internal/conf/xmltext"
)

// reader takes properties from one document. Hadoop's reader keeps no stack, only the last name,
// value and text that it saw at any depth. This one does the same, so that odd files come out alike.
type reader struct {
	*loader
	path string
	doc  *xmltext.Document

	text    []byte // since the last start of a name, value, final, source or tag
	pending Definition
	named   bool

	missing    string // the target of the current include, if it does not exist
	inFallback bool
}

func (r *reader) walk(e *etree.Element) error {
	if err := r.start(e); err != nil {
		return err
	}
	for _, child := range e.Child {
		switch child := child.(type) {
		case *etree.CharData:
			r.text = append(r.text, child.Data...)
		case *etree.Element:
			if err := r.walk(child); err != nil {
				return err
			}
		}
	}
	return r.end(e)
}

func (r *reader) place(e *etree.Element) Place {
	return Place{r.path, r.doc.Line(r.doc.Spans[e].Whole.Start)}
}

func (r *reader) errorAt(e *etree.Element, err error) error {
	return fmt.Errorf("%s: %w", r.path, r.doc.ErrorAt(r.doc.Spans[e].Whole.Start, err))
}

func (r *reader) start(e *etree.Element) error {
	r.noteSlips(e)
	switch e.Tag {
	case "property":
		r.pending = Definition{Place: r.place(e)}
		r.pending.Name, r.named = attribute(e, "name")
		r.pending.Value, r.pending.HasValue = attribute(e, "value")
		final, _ := attribute(e, "final")
		r.pending.Final = final == "true"
		if r.doc == r.File.doc {
			r.pending.element = e
		}
	case "name", "value", "final", "source", "tag":
		r.text = r.text[:0]
	case "include":
		return r.include(e)
	case "fallback":
		r.inFallback = true
	}
	return nil
}

func (r *reader) end(e *etree.Element) error {
	switch p := &r.pending; {
	case e.Tag == "name" && len(r.text) > 0:
		p.Name, p.Place, r.named = Trim(string(r.text)), r.place(e), true
	case e.Tag == "value" && len(r.text) > 0:
		p.Value, p.HasValue = string(r.text), true
	case e.Tag == "final":
		p.Final = string(r.text) == "true"
	case e.Tag == "description":
		p.Description = oneLine(e.Text())
	case e.Tag == "property" && r.named && (r.missing != "" || !r.inFallback):
		r.define(new(*p))
	case e.Tag == "include":
		if r.missing != "" && !r.inFallback {
			return r.errorAt(e, fmt.Errorf("the included file %.200q does not exist; create it, or add a <fallback>", r.missing))
		}
		r.missing, r.inFallback = "", false
	}
	return nil
}

// attribute takes the last of that name, whatever its prefix.
func attribute(e *etree.Element, name string) (value string, found bool) {
	for _, a := range e.Attr {
		if a.Key == name && a.Space != "xmlns" {
			value, found = a.Value, true
		}
	}
	return value, found
}

// noteSlips looks at one element for what its author cannot have meant.
func (r *reader) noteSlips(e *etree.Element) {
	slip := func(name, problem, fix string) { r.Slips = append(r.Slips, Slip{r.place(e), name, problem, fix}) }
	parent := cmp.Or(e.Parent(), e)
	inside := parent != e && parent.Tag == "property"
	switch {
	case e.Tag == "property" && inside && r.named:
		slip(r.pending.Name, "a property lies inside another, so the outer one is lost", "close the outer <property> first")
	case e.Tag == "property" && e.SelectElement("name") == nil && e.SelectAttr("name") == nil:
		slip("", "the property has no <name>, so it is ignored", "name it, or remove it")
	case e.Tag == "name" && !inside:
		slip(Trim(e.Text()), fmt.Sprintf("the name is in <%.60s>, not in a <property>, so it is ignored", parent.Tag), "put it and its value in a <property>")
	case e.Tag == "name" && r.named:
		slip(r.pending.Name, "a second <name> in the same property replaces it, so it is lost", "give each name its own <property> and <value>")
	case e.Tag == "final" && e.Text() != "true" && strings.EqualFold(Trim(e.Text()), "true"):
		slip(r.pending.Name, "only the exact text true makes a property final", "write <final>true</final>")
	case inside && !strings.Contains(" property name value final description source tag ", " "+e.Tag+" "):
		slip(r.pending.Name, fmt.Sprintf("Hadoop ignores the element <%.60s>", e.Tag), "correct its spelling, or remove it")
	}
}
