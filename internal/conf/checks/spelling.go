package checks

import (
	"fmt"
	"slices"
	"strings"

	"yarnshim/yarnconf"
)

// misspeltKeys looks at each name once. One that a value refers to may be the site's own.
func (c *checker) misspeltKeys() {
	const message = "Hadoop has no such key, so this has no effect"
	passed := c.referencedNames()
	passed[oldSmapsKey] = true
	for _, f := range c.findings {
		passed[f.Property] = passed[f.Property] || f.Rule == "aux-service-class"
	}
	for _, d := range c.Site.Definitions() {
		if passed[d.Name] {
			continue
		}
		passed[d.Name] = true
		if meant := c.intendedKeys(d.Name); meant != nil {
			c.addAt(d.Position, "near-miss", Warning, d.Name, message, c.respellings(d, meant)...)
		}
	}
}

func (c *checker) intendedKeys(name string) []string {
	if knownKeys().isSwitchedOff(name) {
		return nil
	}
	if meant := c.intendedServiceKey(name); meant != "" {
		return []string{meant}
	}
	if meant := knownKeys().intendedKey(name); meant != "" {
		return []string{meant}
	}
	return knownKeys().withOneMoreWord(name)
}

// respellings never offers a name that is set already, since one of the two values would then be lost.
func (c *checker) respellings(d *yarnconf.Definition, meant []string) (fixes []fix) {
	for _, key := range meant[:min(len(meant), 3)] {
		if from, to := unitOf(d.Name), unitOf(key); !c.isSet(key) && from != "" && to != "" && from != to {
			fixes = append(fixes, byHand("rename it to "+key+" and convert its value from "+from+" to "+to))
		} else if !c.isSet(key) {
			certain := len(meant) == 1 && knownKeys().isCertainTypo(d.Name, key)
			fixes = append(fixes, rename(d.Name, key).certainIf(certain))
		}
	}
	if fixes != nil {
		return fixes
	}
	other := c.expander.File.Lookup(meant[0])
	return []fix{remove(d.Name).saying(fmt.Sprintf("remove it, since %s is set at %s", meant[0],
		relativePosition(other.Position, d.Position)))}
}

// isSwitchedOff reports a key that has been switched off with a mark before or after it, as in _yarn.acl.enable.
func (k Keys) isSwitchedOff(name string) bool {
	before, rest, _ := strings.Cut(name, "yarn.")
	return before != "" && k.has("yarn."+rest) || !k.has(name) && k.has(strings.TrimRight(name, "_~0123456789"))
}

func wordsOf(key string) []string {
	return strings.FieldsFunc(strings.ToLower(key), func(r rune) bool { return strings.ContainsRune("._- ", r) })
}

// unitOf returns the unit that a key ends in, or "".
func unitOf(key string) string {
	last := strings.ToLower(key[strings.LastIndexAny(key, "._-")+1:])
	for _, spellings := range []string{
		"bytes b byte", "KB k kb", "MB mb mib", "GB g gb gib", "TB tb", "ns ns", "us us", "ms ms msec msecs millis",
		"seconds s sec secs second", "minutes m min mins minute", "hours h hr hrs hour",
	} {
		if names := strings.Fields(spellings); slices.Contains(names, last) {
			return names[0]
		}
	}
	return ""
}

// isCertainTypo reports a name that differs from a key in its punctuation, or in one letter of a long word, and is that
// near no other. One letter makes another word of a short one, as with am and nm, or mb and gb.
func (k Keys) isCertainTypo(name, key string) bool {
	bare, bareKey := withoutPunctuation(name), withoutPunctuation(key)
	if !strings.HasPrefix(strings.ToLower(name), "yarn") || strings.TrimRight(name, "._- ") != name {
		return false
	}
	lostShortWord := func(word string) bool { return len(word) < 5 && !slices.Contains(wordsOf(name), word) }
	return bare == bareKey || withinEdits(bare, bareKey, 1) && !differInDigits(bare, bareKey) &&
		!slices.ContainsFunc(wordsOf(key), lostShortWord) &&
		!slices.ContainsFunc(k.bare, func(other string) bool { return other != bareKey && withinEdits(bare, other, 1) })
}

// withOneMoreWord returns the keys of which a name has lost one word.
func (k Keys) withOneMoreWord(name string) []string {
	if k.has(name) || !strings.HasPrefix(name, "yarn.") && !strings.Contains(name, "manager.") {
		return nil
	}
	return k.shortened[withoutPunctuation(name)]
}

// withoutEachWord returns a key less its first word, less its second, and so on, without punctuation.
func withoutEachWord(key string) (shortened []string) {
	words := wordsOf(key)
	for i := range words {
		if len(words) > 3 { // what is left of a shorter key could be anyone's
			shortened = append(shortened, strings.Join(slices.Concat(words[:i], words[i+1:]), ""))
		}
	}
	return slices.Compact(shortened)
}
