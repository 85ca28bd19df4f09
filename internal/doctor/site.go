package doctor

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/beevik/etree"
)

const maxSiteBytes = 16 << 20

// site is the plain properties of a yarn-site.xml.
type site struct {
	path     string
	values   map[string]string
	includes bool
}

func (e *exam) readSite() {
	path := cmp.Or(e.YarnSite, filepath.Join(cmp.Or(os.Getenv("HADOOP_CONF_DIR"), "/etc/hadoop/conf"), "yarn-site.xml"))
	s, err := loadSite(path)
	if err != nil {
		e.add("yarn-site", fault, err.Error(), "correct the file, or name another with --yarn-site")
		return
	}
	if e.site = s; s.includes {
		e.add("yarn-site", warning, fmt.Sprintf("%q includes other files, which are not read here", path), "keep the memory and executor properties in yarn-site.xml itself")
	}
}

// readAtMost does not block on a FIFO.
func readAtMost(path string, limit int64) ([]byte, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, limit))
}

func loadSite(path string) (*site, error) {
	text, err := readAtMost(path, maxSiteBytes+1)
	if err != nil {
		return nil, err
	}
	s, err := parseSite(text)
	if err != nil {
		return nil, fmt.Errorf("%q cannot be read: %w", path, err)
	}
	s.path = path
	return s, nil
}

// parseSite follows Hadoop: the last of two wins unless the first is final, and an empty value is passed over.
func parseSite(text []byte) (*site, error) {
	if len(text) > maxSiteBytes {
		return nil, errors.New("it is over 16 MiB")
	}
	doc := etree.NewDocument()
	if err := doc.ReadFromBytes(text); err != nil {
		return nil, err
	} else if doc.Root() == nil {
		return nil, errors.New("it has no <configuration>")
	}
	s, final := &site{values: map[string]string{}}, map[string]bool{}
	for stack := []*etree.Element{doc.Root()}; len(stack) > 0; {
		element := stack[len(stack)-1]
		children := element.ChildElements()
		slices.Reverse(children)
		stack = append(stack[:len(stack)-1], children...)
		s.includes = s.includes || element.Tag == "include"
		if name := strings.TrimSpace(part(element, "name")); element.Tag == "property" && !final[name] {
			if value := part(element, "value"); value != "" {
				s.values[name] = strings.TrimSpace(value)
			}
			final[name] = part(element, "final") == "true"
		}
	}
	return s, nil
}

func part(property *etree.Element, name string) string {
	if found := property.SelectElements(name); len(found) > 0 {
		return found[len(found)-1].Text()
	}
	return property.SelectAttrValue(name, "")
}

// get reads a key under "yarn.nodemanager.". It expands references to other keys and to the
// environment, and leaves those that it cannot know as they are.
func (s *site) get(key string) string {
	if s == nil {
		return ""
	}
	value := s.values[nodeManagerKeys+key]
	for range 20 { // Hadoop's limit
		before, rest, _ := strings.Cut(value, "${")
		name, after, closed := strings.Cut(rest, "}")
		inner, known := s.values[name]
		if variable, ok := strings.CutPrefix(name, "env."); ok {
			inner, known = os.LookupEnv(variable)
		}
		if !closed || !known || len(value) > 1<<16 {
			break
		}
		value = before + inner + after
	}
	return value
}

// on reads a switch as Hadoop does: anything but true or false gives the default.
func (s *site) on(key string, byDefault bool) bool {
	return strings.EqualFold(s.get(key), "true") || byDefault && !strings.EqualFold(s.get(key), "false")
}

const nodeManagerKeys = "yarn.nodemanager."

func (s *site) fix(key, value string) string {
	return fmt.Sprintf("set %s%s to %s in %s", nodeManagerKeys, key, value, s.path)
}
