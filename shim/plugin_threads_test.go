package shim

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"yarnshim/internal/testutil/testenv"
)

// The NodeManager halts when any of its threads dies of an Error, such as when a job has used up the node's pids.
func TestPluginThreadOutlivesAnError(t *testing.T) {
	if _, err := exec.LookPath("javac"); err != nil {
		testenv.Missing(t, "a JDK is not installed: %v", err)
	}
	dir := t.TempDir()
	compile := []string{"-d", dir, "plugin/src/main/java/yarnshim/Threads.java"}
	for name, source := range map[string]string{
		"Logger": `package org.slf4j; public interface Logger { void warn(String text, Throwable cause); }`,
		"LoggerFactory": `package org.slf4j; public class LoggerFactory {
			public static Logger getLogger(Class<?> of) { return (text, cause) -> System.out.println(cause); } }`,
		"Failing": `package yarnshim; public class Failing {
			static int runs;
			public static void main(String[] args) throws Exception {
				Thread.setDefaultUncaughtExceptionHandler((thread, cause) -> System.exit(1));
				Threads.repeat("test", () -> {
					if (++runs == 1) { throw new OutOfMemoryError("no thread"); }
					System.exit(0);
					return 0;
				});
				Thread.sleep(120_000);
				System.exit(2);
			} }`,
	} {
		compile = append(compile, filepath.Join(dir, name+".java"))
		testenv.Must(t, os.WriteFile(compile[len(compile)-1], []byte(source), 0o644))
	}
	if out, err := exec.Command("javac", compile...).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	out, err := exec.Command("java", "-cp", dir, "yarnshim.Failing").CombinedOutput()
	testenv.Contains(t, string(out), "OutOfMemoryError: no thread")
	testenv.Must(t, err)
}
