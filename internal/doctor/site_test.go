package doctor

import (
	"encoding/xml"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"yarnshim/internal/testenv"
)

func property(name, value, more string) string {
	return fmt.Sprintf("<property><name>%s</name><value>%s</value>%s</property>", name, value, more)
}

func TestSiteIsReadAsHadoopReadsIt(t *testing.T) {
	t.Setenv("YARNSHIM_DISK", "/d")
	const key = nodeManagerKeys + "k"
	for body, want := range map[string]string{
		property(key, "a", "") + property(key, "b", ""):                            "b",
		property(key, "a", "<final>true</final>") + property(key, "b", ""):         "a",
		property(key, "a", "") + property(key, "", ""):                             "a",
		property("\r\n "+key+" ", " a\r\n", ""):                                    "a",
		property(key, "<![CDATA[a&b]]>", ""):                                       "a&b",
		"<!--" + property(key, "a", "") + "-->":                                    "",
		`<property name="` + key + `" value="a"/>`:                                 "a",
		property(key, "${x}${env.YARNSHIM_DISK}${y}", "") + property("x", "1", ""): "1/d${y}",
		property(key, "${"+key+"}", ""):                                            "${" + key + "}",
	} {
		s, err := parseSite([]byte("\ufeff<configuration>" + body + "</configuration>"))
		testenv.Must(t, err)
		if got := s.get("k"); got != want {
			t.Errorf("%s gave %q, want %q", body, got, want)
		}
	}
	for _, text := range []string{"", "<configuration>", strings.Repeat(" ", maxSiteBytes) + "<a/>"} {
		if _, err := parseSite([]byte(text)); err == nil {
			t.Errorf("%.20q was accepted", text)
		}
	}
}

func TestAnyValueComesBackFromASite(t *testing.T) {
	random, letters := rand.New(rand.NewPCG(1, 1)), []rune(`a<>&"']é/ `)
	for range 200 {
		value := "x"
		for range random.IntN(12) {
			value += string(letters[random.IntN(len(letters))])
		}
		var escaped strings.Builder
		testenv.Must(t, xml.EscapeText(&escaped, []byte(value)))
		s, err := parseSite([]byte("<c>" + property(nodeManagerKeys+"k", escaped.String(), "") + "</c>"))
		if err != nil || s.get("k") != strings.TrimSpace(value) {
			t.Fatalf("%q gave %q, %v", value, s.get("k"), err)
		}
	}
}

func FuzzSite(f *testing.F) {
	f.Add("<c>" + property(nodeManagerKeys+"k", "${a}${a}", "") + property("a", "${a}${a}", "") + "</c>")
	f.Fuzz(func(t *testing.T, text string) {
		if s, err := parseSite([]byte(text)); err == nil && len(s.get("k")) > 1<<20+len(text) {
			t.Error("a value grew without bound")
		}
	})
}
