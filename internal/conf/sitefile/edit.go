package sitefile

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/beevik/etree"

	"yarnshim/internal/conf/xmltext"
)

// Edit returns the file with properties set, and with those that are nil removed. A property
// that is already there keeps its final mark and its description, unless it is given them.
func (f *File) Edit(changes map[string]*Property) (*File, error) {
	var splices []xmltext.Splice
	var added []string
	layout, seen := f.layout(), map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		if other, again := seen[canonical(name)]; again {
			return nil, fmt.Errorf("%q and %q are one property to Hadoop; give only one", other, name)
		}
		seen[canonical(name)] = name
		more, isNew, err := f.change(name, changes[name], layout)
		if err != nil {
			return nil, err
		}
		if splices = append(splices, more...); isNew {
			added = append(added, changes[name].Element(name, layout.Layout))
		}
	}
	edited, err := f.apply(append(splices, f.append(added, layout)...))
	if err != nil {
		return nil, err
	}
	return edited, cmp.Or(edited.confirm(changes), f.sameBut(edited, seen))
}

// Bytes returns the file as it is stored.
func (f *File) Bytes() []byte {
	data, _ := f.doc.Apply(nil) // cannot fail without splices
	return data
}

func (f *File) apply(splices []xmltext.Splice) (*File, error) {
	if len(splices) == 0 {
		return f, nil
	}
	data, err := f.doc.Apply(splices)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.Path, err)
	}
	return Parse(f.Path, data)
}

// own returns the definitions of a name that stand in the file itself.
func (f *File) own(name string) (own []*Definition) {
	for _, d := range f.byKey[canonical(name)] {
		if d.element != nil && (len(own) == 0 || own[len(own)-1].element != d.element) {
			own = append(own, d)
		}
	}
	return own
}

func (f *File) change(name string, p *Property, l layout) (splices []xmltext.Splice, isNew bool, err error) {
	own := f.own(name)
	if p == nil {
		for _, d := range own {
			err = cmp.Or(err, d.checkPlain())
			splices = append(splices, xmltext.Splice{Range: f.doc.WithLines(f.doc.Spans[d.element].Whole)})
		}
		return splices, false, cmp.Or(err, Property{}.Check(name))
	}
	if err := p.Check(name); err != nil {
		return nil, false, err
	} else if p.Value == "" {
		return nil, false, fmt.Errorf("%.200q: Hadoop ignores an empty value; unset the property, or give it one space", name)
	} else if f.has(name, p) {
		return nil, false, nil
	} else if len(own) == 0 {
		return nil, true, nil
	}
	target := own[len(own)-1]
	if i := slices.IndexFunc(own, func(d *Definition) bool { return d.Final }); i >= 0 {
		target = own[i]
	}
	splice, err := f.rewrite(target, *p, l)
	return []xmltext.Splice{splice}, false, err
}

func (f *File) has(name string, p *Property) bool {
	d := f.Lookup(name)
	return d != nil && d.Value == p.Value && (!p.Final || f.Lock(name) != nil) && (p.Description == "" || d.Description == oneLine(p.Description))
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// checkPlain keeps text that Hadoop ignores, but that someone meant, from going with an element.
func (d *Definition) checkPlain() error {
	if len(d.element.SelectElements("name")) > 1 {
		return fmt.Errorf("%s: %.200q shares its <property> with another name; give each its own", d.Place, d.Name)
	}
	return nil
}

// rewrite replaces the value's text if it can, and else the whole element.
func (f *File) rewrite(d *Definition, p Property, l layout) (xmltext.Splice, error) {
	if (d.Final || !p.Final) && (p.Description == "" || oneLine(p.Description) == d.Description) {
		if splice, ok := f.rewriteValue(d.element, p.Value); ok {
			return splice, nil
		}
	}
	p.Final, p.Description = p.Final || d.Final, cmp.Or(p.Description, d.Description)
	return xmltext.Splice{Range: f.doc.Spans[d.element].Whole, Text: p.Element(d.Name, l.Layout)}, d.checkPlain()
}

func (f *File) rewriteValue(property *etree.Element, value string) (_ xmltext.Splice, ok bool) {
	if values := property.SelectElements("value"); len(values) > 0 {
		span := f.doc.Spans[values[len(values)-1]]
		if span.SelfClosed() {
			return xmltext.Splice{Range: span.Whole, Text: xmltext.Element("value", value)}, true
		}
		return xmltext.Splice{Range: span.Content, Text: xmltext.Escape(value)}, true
	}
	span := f.doc.Spans[property]
	tag := f.doc.Text[span.Whole.Start:span.Content.Start]
	if at := regexp.MustCompile(`^(?:[^"']|"[^"]*"|'[^']*')*\svalue\s*=\s*("[^"]*"|'[^']*')`).FindStringSubmatchIndex(tag); at != nil {
		text := strings.NewReplacer(`"`, "&quot;", "'", "&apos;", "\t", "&#9;").Replace(xmltext.Escape(value))
		return xmltext.Splice{Range: xmltext.Range{Start: span.Whole.Start + at[2] + 1, End: span.Whole.Start + at[3] - 1}, Text: text}, true
	}
	name := property.SelectElement("name")
	if name == nil {
		return xmltext.Splice{}, false
	}
	end := f.doc.Spans[name].Whole.End
	return xmltext.Splice{Range: xmltext.Range{Start: end, End: end}, Text: f.spaceBefore(f.doc.Spans[name].Whole.Start) + xmltext.Element("value", value)}, true
}

// confirm checks that an edited file says what was asked, as Hadoop will read it.
func (f *File) confirm(changes map[string]*Property) error {
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		p, winner, lock := changes[name], f.Lookup(name), f.Lock(name)
		switch {
		case p == nil && winner == nil, p != nil && f.has(name, p):
		case lock != nil && lock.element == nil:
			return fmt.Errorf("%s: %.200q is final in this included file, which defeats the edit; change it there", lock.Place, name)
		case winner != nil && winner.element == nil:
			return fmt.Errorf("%s: %.200q is set in this included file, which defeats the edit; change it there", winner.Place, name)
		default:
			return fmt.Errorf("%s: Hadoop would not read the edit of %.200q; correct the stray elements that \"yarnshim conf check\" lists", f.Path, name)
		}
	}
	return nil
}

// sameBut checks that an edit has changed no other value.
func (f *File) sameBut(edited *File, changed map[string]string) error {
	for _, d := range slices.Concat(f.Definitions, edited.Definitions) {
		key := canonical(d.Name)
		before, after := f.winners[key], edited.winners[key]
		if changed[key] == "" && ((before == nil) != (after == nil) || before != nil && before.Value != after.Value) {
			return fmt.Errorf("%s: the edit would also change %.200q; correct the stray elements that \"yarnshim conf check\" lists", d.Place, d.Name)
		}
	}
	return nil
}
