// Package docs holds the manual, and a test of its links.
package docs

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"yarnshim/internal/testenv"
)

func anchors(text string) (found []string) {
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)$`).FindAllStringSubmatch(text, -1) {
		words := regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading[1]), "")
		found = append(found, strings.ReplaceAll(words, " ", "-"))
	}
	return found
}

func TestLinksLeadSomewhere(t *testing.T) {
	pages, err := filepath.Glob("*.md")
	testenv.Must(t, err)
	for _, page := range append(pages, "../README.md") {
		text, err := os.ReadFile(page)
		testenv.Must(t, err)
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)#?([^):]*)\)`).FindAllStringSubmatch(string(text), -1) {
			path := page
			if link[1] != "" {
				path = filepath.Join(filepath.Dir(page), link[1])
			}
			target, _ := os.ReadFile(path)
			if !testenv.Exists(path) || link[2] != "" && !slices.Contains(anchors(string(target)), link[2]) {
				t.Errorf("%s: %s", page, link[0])
			}
		}
	}
}
