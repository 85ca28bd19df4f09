package checks

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"yarnshim/yarnconf"
)

func (c *checker) value(name string) string { return yarnconf.Trim(c.untrimmedValue(name)) }

// untrimmedValue returns a value, or "" if it is unset. One that only the daemon can work out drops the
// rule's later findings.
func (c *checker) untrimmedValue(name string) string {
	if c.Site == nil {
		return ""
	}
	value, _, err := c.expander.Get(name)
	c.sawUnknown = c.sawUnknown || err != nil || HasReference(value) || hasMarkup(value)
	return value
}

// HasReference reports whether a value still needs the daemon's environment or system properties.
func HasReference(value string) bool {
	_, name, _ := yarnconf.FirstReference(value)
	return name != ""
}

func (c *checker) isSet(name string) bool {
	return c.Site != nil && c.expander.File.Lookup(name) != nil
}

// written returns a value with its references left as they are.
func (c *checker) written(name string) string {
	if !c.isSet(name) {
		return ""
	}
	return c.expander.File.Lookup(name).Value
}

// isLiteral reports a value of yarn-site.xml that has no reference, so that replacing it loses none.
func (c *checker) isLiteral(name string) bool {
	return c.Site.Lookup(name) != nil && !HasReference(c.written(name))
}

// boolean reads a switch as Hadoop does: anything but true or false gives the default.
func (c *checker) boolean(name string, byDefault bool) bool {
	value := c.value(name)
	return strings.EqualFold(value, "true") || byDefault && !strings.EqualFold(value, "false")
}

// integer reads a whole number. One that is malformed has its own finding, and drops the rule's later ones.
func (c *checker) integer(name string, byDefault int64) int64 {
	if !c.isSet(name) {
		return byDefault
	}
	n, err := javaInteger(c.value(name), 64)
	c.sawUnknown = c.sawUnknown || err != nil
	return n
}

func (c *checker) float(name string, byDefault float64) float64 {
	if !c.isSet(name) {
		return byDefault
	}
	n, err := javaFloat(c.value(name))
	c.sawUnknown = c.sawUnknown || err != nil
	return n
}

// javaInteger is Configuration.getInt and getLong.
func javaInteger(text string, bits int) (int64, error) {
	digits, negative := strings.CutPrefix(text, "-")
	if hex, ok := strings.CutPrefix(strings.ToLower(digits), "0x"); ok {
		return strconv.ParseInt(map[bool]string{true: "-"}[negative]+hex, 16, bits)
	}
	return strconv.ParseInt(text, 10, bits)
}

// javaFloat is Configuration.getFloat.
func javaFloat(text string) (float64, error) {
	if unsigned := strings.TrimLeft(text, "+-"); unsigned != "NaN" && unsigned != "Infinity" {
		if strings.ContainsAny(text, "_nN") { // Go's own spellings
			return 0, strconv.ErrSyntax
		} else if last := len(text) - 1; last > 0 && strings.ContainsAny(text[last:], "fFdD") {
			text = text[:last]
		}
	}
	n, err := strconv.ParseFloat(text, 32)
	if errors.Is(err, strconv.ErrRange) { // Java gives infinity
		return n, nil
	}
	return n, err
}

// typeMismatch says why Hadoop cannot read a value as a type of keys.txt, or returns "".
func typeMismatch(kind, value string) (rule, effect, fix string) {
	value = yarnconf.Trim(value)
	var err error
	switch kind {
	case "boolean":
		if !strings.EqualFold(value, "true") && !strings.EqualFold(value, "false") {
			return "bad-boolean", "is not true or false, so Hadoop silently uses its default", "write true or false"
		}
	case "int":
		_, err = javaInteger(value, 32)
	case "long":
		_, err = javaInteger(value, 64)
	case "float":
		if _, err := javaFloat(value); err != nil {
			return "bad-number", "is not a number, so Hadoop throws when it reads it",
				"write one such as 2.1, with a dot and no unit"
		}
	}
	if errors.Is(err, strconv.ErrRange) {
		return "bad-number", "is too large, so Hadoop throws when it reads it", "lower it"
	} else if err != nil {
		return "bad-number", "is not a whole number, so Hadoop throws when it reads it",
			"write digits alone, with no unit"
	}
	return "", "", ""
}

// intendedValue returns what a value that Hadoop cannot read must have meant, or "".
func intendedValue(name, kind, value string) string {
	value = strings.ToLower(strings.Trim(yarnconf.Trim(value), `"'`))
	if kind == "boolean" {
		for meant, others := range map[string][]string{"true": {"yes", "on", "1"}, "false": {"no", "off", "0"}} {
			if slices.Contains(others, value) || withinEdits(value, meant, 1) {
				return meant
			}
		}
		return ""
	}
	digits := strings.TrimRight(value, "abcdefghijklmnopqrstuvwxyz ")
	megabytes := map[string]int64{"m": 1, "mb": 1, "mib": 1, "g": 1024, "gb": 1024, "gib": 1024}
	unit := megabytes[strings.TrimSpace(value[len(digits):])]
	if n, err := strconv.ParseInt(digits, 10, 32); err == nil && strings.HasSuffix(name, "-mb") && unit > 0 {
		value = strconv.FormatInt(n*unit, 10)
	}
	if _, decimals, _ := strings.Cut(value, ","); kind == "float" && len(decimals) < 3 { // 1,000 may be a thousand
		value = strings.Replace(value, ",", ".", 1)
	}
	if rule, _, _ := typeMismatch(kind, value); rule != "" {
		return ""
	}
	return value
}

// referencedNames returns the names that values refer to. A site may call such a property what it likes.
func (c *checker) referencedNames() map[string]bool {
	names := map[string]bool{}
	all := c.Site
	if c.Folder != nil {
		all = all.Over(c.Folder.Core, c.Folder.MapReduce)
	}
	for _, d := range all.Definitions() {
		for _, name, rest := yarnconf.FirstReference(d.Value); name != ""; {
			names[name] = true
			_, name, rest = yarnconf.FirstReference(rest)
		}
	}
	return names
}
