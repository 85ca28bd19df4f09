package cluster

import (
	"context"
	"fmt"
	"path/filepath"
	"strconv"
)

// The statuses that YARN gives to containers which did not end by themselves.
const (
	KilledForMemory = -104
	Preempted       = -102
	StoppedByMaster = -105
)

// Job is what a container runs.
type Job struct {
	Script    string // for bash; its output goes to the logs "stdout" and "stderr"
	MemoryMiB int    // rounded up to a multiple of 64
	Retries   int    // how often the NodeManager relaunches the job after a failure
	// Files and Archives are localized, and linked from the working directory by their base names.
	// Each is a local path or a URL.
	Files, Archives []string
}

// Container is a started job.
type Container struct {
	ID string

	app    *Application
	number int64
}

// Result is what YARN tells an application about a container that has ended.
type Result struct {
	Status      int
	Diagnostics string
}

// Start returns once the NodeManager has accepted the container, which may not be running yet.
func (a *Application) Start(ctx context.Context, job Job) (*Container, error) {
	number := a.numbers.Add(1)
	// YARN pastes a command between double quotes, so the script goes in a file.
	script := filepath.Join(a.cluster.ScratchDir(), fmt.Sprintf("%s-%d.sh", a.ID, number))
	if err := replaceFile(script, job.Script+"\n"); err != nil {
		return nil, err
	}
	order := []string{
		strconv.Itoa(job.MemoryMiB), strconv.Itoa(job.Retries),
		"exec bash " + script + " >><LOG_DIR>/stdout 2>><LOG_DIR>/stderr",
	}
	for _, file := range job.Files {
		order = append(order, "FILE="+file)
	}
	for _, archive := range job.Archives {
		order = append(order, "ARCHIVE="+archive)
	}
	details, err := a.ask(ctx, "start", "started", number, order...)
	if err != nil {
		return nil, err
	}
	return &Container{ID: details[0], app: a, number: number}, nil
}

// Wait waits until the application hears that the container has ended. It succeeds only once.
func (c *Container) Wait(ctx context.Context) (Result, error) {
	details, err := c.app.await(ctx, "ended", c.number)
	if err != nil {
		return Result{}, fmt.Errorf("%s: %w", c.ID, err)
	}
	status, err := strconv.Atoi(details[0])
	return Result{Status: status, Diagnostics: details[1]}, err
}

// Stop asks YARN to stop the container, and does not wait.
func (c *Container) Stop() error { return c.app.order("stop", c.number) }

// Resize returns once YARN has granted the new size. The executor learns it a moment later.
func (c *Container) Resize(ctx context.Context, memoryMiB int) error {
	_, err := c.app.ask(ctx, "resize", "resized", c.number, strconv.Itoa(memoryMiB))
	return err
}

// LogDir returns the container's log folder, on whichever node it ran, or "" while there is none.
func (c *Container) LogDir() string { return c.app.cluster.findLogs(c.app.ID + "/" + c.ID) }

// Log returns a file from the container's log folder, or "" while there is none.
func (c *Container) Log(name string) string {
	return contentOf(c.app.cluster.findLogs(filepath.Join(c.app.ID, c.ID, name)))
}

// PrivateDir returns the first NodeManager's own folder for the container, which holds its pid file.
func (c *Container) PrivateDir() string {
	return c.app.cluster.folder.path(localDir, "nmPrivate", c.app.ID, c.ID)
}
