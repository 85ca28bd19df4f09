package checks

import (
	"cmp"
	_ "embed"
	"fmt"
	"strings"
	"sync"
)

// keysText has the keys of YARN 2.6 to 3.5, and ours. A type follows those that Hadoop reads only as that type.
//
//go:embed keys.txt
var keysText string

// Keys are the names that are known.
type Keys struct {
	types     map[string]string
	names     []string
	bare      []string
	shortened map[string][]string // the keys that give a bare name when they lose a word
}

// KnownKeys returns the list.
func KnownKeys() Keys { return knownKeys() }

var knownKeys = sync.OnceValue(readKeys)

func readKeys() Keys {
	k := Keys{types: map[string]string{}, shortened: map[string][]string{}}
	for line := range strings.Lines(keysText) {
		name, kind, _ := strings.Cut(strings.TrimSpace(line), " ")
		k.types[name] = kind
		k.names, k.bare = append(k.names, name), append(k.bare, withoutPunctuation(name))
		for _, short := range withoutEachWord(name) {
			k.shortened[short] = append(k.shortened[short], name)
		}
	}
	return k
}

// CheckValue reports a value that Hadoop cannot read as the key's type. It does not quote the value.
func (k Keys) CheckValue(name, value string) error {
	if _, effect, fix := typeMismatch(k.types[name], value); effect != "" && value != "" && !HasReference(value) {
		return fmt.Errorf("%s: the value %s; %s", name, effect, fix)
	}
	return nil
}

func (k Keys) has(name string) bool {
	_, known := k.types[name]
	return known
}

func withoutPunctuation(name string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune("._- ", r) {
			return -1
		}
		return r
	}, strings.ToLower(name))
}

// intendedKey returns the key that a name is a near miss of, or "". Names are open-ended, so one that is
// merely unknown is accepted.
func (k Keys) intendedKey(name string) string {
	const shuffle = nm + "aux-services.mapreduce_shuffle.class"
	switch {
	case k.has(name) || len(name) > 200:
		return ""
	case withoutPunctuation(name) == withoutPunctuation(shuffle):
		return shuffle
	case name == nm+"container-executor.resources-handler.class":
		return handlerKey
	}
	if near := k.nearest(name, 0); near != "" {
		return near
	}
	if near := k.nearest(name, 1); near != "" && !strings.HasPrefix(name, near+".") && !differInDigits(name, near) {
		return near
	}
	for stem := name; strings.Contains(stem, "."); {
		stem = stem[:strings.LastIndexByte(stem, '.')]
		if k.has(stem) { // the rest is a ResourceManager's id, or a service's name
			return ""
		}
	}
	if dot := strings.LastIndexByte(name, '.'); dot > 0 { // a misspelt key, and then an id
		near := k.nearest(name[:dot], 1)
		if strings.HasSuffix(near, "address") || strings.HasSuffix(near, "hostname") {
			return near + name[dot:]
		}
	}
	return cmp.Or(k.nearest(name, 2), k.withOtherPrefix(name))
}

// withOtherPrefix finds a key that belongs to another daemon, or has lost its daemon's name.
func (k Keys) withOtherPrefix(name string) string {
	tail, isYarn := strings.CutPrefix(name, "yarn.")
	tail = strings.TrimPrefix(strings.TrimPrefix(tail, "nodemanager."), "resourcemanager.")
	for _, prefix := range []string{nm, "yarn.resourcemanager.", "yarn."} {
		if isYarn && k.has(prefix+tail) {
			return prefix + tail
		}
	}
	return ""
}

func (k Keys) nearest(name string, most int) string {
	bare := withoutPunctuation(name)
	for edits := 0; edits <= most && withinEdits(bare[:min(4, len(bare))], "yarn", 2); edits++ {
		for i, known := range k.bare {
			if withinEdits(bare, known, edits) {
				return k.names[i]
			}
		}
	}
	return ""
}

// withinEdits reports whether that many insertions, deletions, changes or swaps make one text into the other.
func withinEdits(a, b string, edits int) bool {
	if len(a)-len(b) > edits || len(b)-len(a) > edits {
		return false
	}
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if a == "" || b == "" || edits == 0 {
		return max(len(a), len(b)) <= edits
	}
	swapped := len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0]
	return withinEdits(a[1:], b[1:], edits-1) || withinEdits(a[1:], b, edits-1) || withinEdits(a, b[1:], edits-1) ||
		swapped && withinEdits(a[2:], b[2:], edits-1)
}
