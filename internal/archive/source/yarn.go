package source

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"yarnshim/internal/record"
)

// noMatchError is a failure of "yarn logs" to find a file of the record's name. Hadoop words that the same whether or
// not it has any other logs.
type noMatchError struct{ error }

func (f finder) runYarnLogs(ctx context.Context, id ID) (err error) {
	defer func() {
		if err != nil && ctx.Err() != nil {
			err = context.Cause(ctx)
		}
	}()
	program, err := yarnProgram()
	if err != nil {
		return err
	}
	args := []string{"logs", "-applicationId", id.Application}
	if id.Container != "" {
		args = append(args, "-containerId", id.Container)
	}
	// Last, because a release that does not know the option stops parsing there, and prints every log.
	cmd := exec.CommandContext(ctx, program, append(args, "-log_files", record.FileName, record.FinalCopyName)...)
	var stderr tailWriter
	cmd.Stderr, cmd.WaitDelay = &stderr, time.Second
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { out.Close() })() // a wrapper's child may outlive it
	unread := f.readLogs(id.String(), out)
	if err := cmd.Wait(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		failure := fmt.Errorf(`"yarn logs" failed (%w)%s`, err, stderr.lastLines())
		if stderr.saysOnlyNoMatch() {
			return noMatchError{failure}
		}
		return failure
	}
	if errors.Is(unread, errNotLogs) {
		return fmt.Errorf(`"yarn logs" printed no %s%s`, record.FileName, stderr.lastLines())
	}
	return unread
}

func yarnProgram() (string, error) {
	places := []string{"yarn"}
	// Before PATH, where "yarn" may be the JavaScript package manager.
	for _, variable := range []string{"HADOOP_HOME", "HADOOP_YARN_HOME"} {
		if home := os.Getenv(variable); home != "" {
			places = append([]string{filepath.Join(home, "bin", "yarn")}, places...)
		}
	}
	for _, place := range places {
		if path, err := exec.LookPath(place); err == nil {
			return path, nil
		}
	}
	return "", errors.New(`an id needs Hadoop's "yarn" command, which is neither under HADOOP_HOME nor on PATH; ` +
		`use --archive, or give the output of "yarn logs"`)
}

// tailWriter keeps the end of what is written to it.
type tailWriter struct{ text []byte }

func (t *tailWriter) Write(p []byte) (int, error) {
	t.text = append(t.text, p...)
	t.text = t.text[max(len(t.text)-bufferBytes, 0):]
	return len(p), nil
}

// lines gives the lines that are neither progress nor a stack's frames.
func (t *tailWriter) lines() (lines []string) {
	for line := range bytes.Lines(t.text) {
		if text := strings.TrimSpace(string(line)); text != "" && line[0] != '\t' && !strings.Contains(text, " INFO ") {
			lines = append(lines, fmt.Sprintf("%.300s", text))
		}
	}
	return lines
}

// saysOnlyNoMatch is false if there is another complaint too, such as a folder that is missing or may not be read.
func (t *tailWriter) saysOnlyNoMatch() (noMatch bool) {
	for _, line := range t.lines() {
		switch {
		case strings.HasPrefix(line, "Can not find any log file matching the pattern"):
			noMatch = true
		case strings.HasPrefix(line, "Can not find the logs for the application"): // follows any failure
		case strings.HasPrefix(line, "WARNING: "), strings.Contains(line, "NativeCodeLoader"): // at every start
		default:
			return false
		}
	}
	return noMatch
}

func (t *tailWriter) lastLines() string {
	lines := t.lines()
	if len(lines) == 0 {
		return ""
	}
	return ": " + strings.Join(lines[max(len(lines)-3, 0):], " / ")
}
