package diagnose

import (
	"fmt"
	"strings"

	"yarnshim/internal/diagnose/framework"
	"yarnshim/internal/text/size"
)

// Settings for a job whose framework has no keys that we know.
const (
	MemorySetting    = "memory"
	HeapSetting      = "heap"
	DirectSetting    = "direct"
	MetaspaceSetting = "metaspace"
)

// settings puts a sizing in the framework's own keys, or else in plain sizes.
func (s sizing) settings() []framework.Setting {
	if s.inOwnKeys != nil {
		list := s.inOwnKeys(s.job, framework.Size{
			TotalBytes: s.total(), CurrentBytes: s.current, HeapBytes: s.heapSetting(), HeapChanges: s.heapChanges(),
			DirectBytes: s.direct, MetaspaceBytes: s.metaspace, LiftAddressLimit: s.liftAddressLimit,
			Collects: s.collects, Complete: s.complete,
		})
		if list != nil {
			return list
		}
	}
	return s.plainSettings()
}

func (s sizing) advice() (list []Advice) {
	for _, setting := range s.settings() {
		list = append(list, Advice{setting.Key, setting.Value, sentences(s.why(setting), setting.Note), setting.Old})
	}
	return list
}

func mebibytes(bytes uint64) string {
	if bytes == 0 {
		return ""
	}
	return fmt.Sprint(roundUp(bytes, size.MiB)/size.MiB, "m")
}

func (s sizing) plainSettings() (list []framework.Setting) {
	add := func(changed bool, key string, old, bytes uint64, changes framework.Part) {
		if changed {
			list = append(list, framework.Setting{
				Key: key, Old: mebibytes(old), Value: mebibytes(bytes), Changes: changes,
			})
		}
	}
	add(s.total() != s.current || !s.heapChanges() || s.complete, MemorySetting, s.current, s.total(), framework.Total)
	add(s.heapChanges(), HeapSetting, s.job.MaxHeapBytes, s.heap, framework.Heap)
	if s.heapChanges() && s.heap < s.job.MaxHeapBytes {
		list[len(list)-1].Note = lowerInitialHeap
	}
	add(s.direct > 0, DirectSetting, s.job.MaxDirectBytes, s.direct, framework.Direct)
	add(s.metaspace > 0, MetaspaceSetting, s.job.MaxMetaspaceBytes, s.metaspace, framework.Metaspace)
	return list
}

const lowerInitialHeap = "Lower any -Xms to match."

func (s sizing) why(setting framework.Setting) string {
	var reasons []string
	add := func(parts framework.Part, reason ...string) {
		if setting.Changes&parts != 0 {
			reasons = append(reasons, reason...)
		}
	}
	add(framework.Heap, s.heapWhy)
	add(framework.Direct|framework.Metaspace, s.limitWhy)
	add(framework.Total|framework.NonHeap, s.totalWhy(setting), s.grantNote(setting))
	return sentences(reasons...)
}

// totalWhy gives the reason for non-heap memory once, where a framework has a key for that and one for the total.
func (s sizing) totalWhy(setting framework.Setting) string {
	if setting.Changes == framework.Total && s.job.Framework == framework.Flink {
		return "This is the sum of the parts."
	}
	return s.nonHeapWhy
}

// mainChange says in a few words what the advice raises, after trouble with memory.
func (s sizing) mainChange() string {
	if !s.advised || s.short == 0 {
		return ""
	}
	var main framework.Setting
	for _, setting := range s.settings() {
		if setting.Changes&s.short != 0 || main.Key == "" && setting.Changes&framework.Total != 0 {
			main = setting
		}
	}
	inOptions := strings.Contains(main.Value, "-X") || !strings.Contains(main.Key, ".")
	switch {
	case s.total() <= s.current && s.heap < s.job.MaxHeapBytes:
		return "lower the maximum heap"
	case s.liftAddressLimit:
		return "set " + framework.PySparkMemory + " to 0, and raise the overhead"
	case inOptions && main.Changes&framework.Direct != 0:
		return "raise -XX:MaxDirectMemorySize"
	case inOptions && main.Changes&framework.Metaspace != 0:
		return "raise -XX:MaxMetaspaceSize"
	case inOptions && main.Changes&framework.Heap != 0:
		return "raise -Xmx"
	case inOptions:
		return "give it a larger container"
	}
	if strings.HasSuffix(main.Key, ".min") {
		return "raise " + main.Key + " and .max"
	}
	return "raise " + main.Key
}

// caveats are what someone who sees the settings without their reasons must know.
func (s sizing) caveats() string {
	var notes []string
	if most := s.allocation.MaximumBytes; most > 0 && s.total() > most {
		notes = append(notes, "That is over yarn.scheduler.maximum-allocation-mb; else use more containers.")
	}
	for _, setting := range s.settings() {
		if setting.Note == lowerInitialHeap || strings.Contains(setting.Value, "<") {
			notes = append(notes, setting.Note)
		}
	}
	return sentences(notes...)
}

func (s sizing) grantNote(setting framework.Setting) string {
	switch total, most := s.total(), s.allocation.MaximumBytes; {
	case setting.Changes == framework.NonHeap && !s.framework().SumsRequest: // the total has its own key
		return ""
	case most > 0 && total > most:
		return fmt.Sprintf("That is %s in all, and by this node's settings YARN grants at most %s: raise "+
			"yarn.scheduler.maximum-allocation-mb, or spread the data over more containers.",
			size.Format(total), size.Format(most))
	case total == most && s.heap+s.nonHeap > most:
		return fmt.Sprintf("That is %s in all, the most that YARN grants by this node's settings.", size.Format(total))
	case total == s.current:
		return "The container stays at " + size.Format(total) + "."
	case s.framework().SumsRequest:
		return "YARN will grant " + size.Format(total) + " in all."
	}
	return ""
}

func (s sizing) shrinks() bool { return s.advised && s.short == 0 && s.total() < s.current }

func (s sizing) savingNote() string {
	if !s.shrinks() {
		return ""
	}
	return fmt.Sprintf("It could be %d%% smaller.", 100*(s.current-s.total())/s.current)
}

// IsPlain reports whether the advice is a plain size, and no key of a framework.
func (a Advice) IsPlain() bool { return !strings.Contains(a.Setting, ".") }

// OnlyRepeatsHiddenOptions reports whether a setting does not change, and could not be pasted as it stands.
func (a Advice) OnlyRepeatsHiddenOptions() bool {
	return a.Value == a.Old && strings.Contains(a.Value, "<")
}

// Paste gives a setting as the framework's command line takes it.
func (a Advice) Paste() string {
	switch a.Setting {
	case MemorySetting:
		return "a container of " + a.Value
	case HeapSetting:
		return "-Xmx" + a.Value
	case DirectSetting:
		return "-XX:MaxDirectMemorySize=" + a.Value
	case MetaspaceSetting:
		return "-XX:MaxMetaspaceSize=" + a.Value
	}
	return framework.Option(a.Setting, a.Value)
}
