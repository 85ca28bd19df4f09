package completion

import (
	"maps"
	"testing"
)

func TestCommandsAreListed(t *testing.T) {
	const help = "Usage: tool\n\nCommands:\n  one    the first\n  two    the second\n\n  --size N    how much\n"
	if got := maps.Collect(Listed(help)); !maps.Equal(got, map[string]string{"one": "the first", "two": "the second"}) {
		t.Errorf("found %q", got)
	}
}
