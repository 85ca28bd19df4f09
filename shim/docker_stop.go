package shim

import (
	"slices"

	"golang.org/x/sys/unix"
)

// noteDockerStop looks at a call on its way to the delegate. YARN stops a Docker container through Docker, by its
// name, and the container's supervisor would otherwise take that end for the job's own.
func (n *node) noteDockerStop(call delegateRequest) {
	var id string
	var sig unix.Signal
	switch last := call[len(call)-1]; call[0] {
	case "--remove-docker-container":
		id, sig = last, unix.SIGKILL
	case "--run-docker":
		id, sig = stopInCommand(n.readCommandFile(last))
	}
	if sig == 0 || !slices.ContainsFunc(n.live, func(c liveContainer) bool { return c.id == id }) {
		return
	}
	c, err := n.state.Find(id)
	if err != nil {
		return
	}
	defer c.Close()
	// Before adoption, a removal may be meant for an earlier container of that name.
	if c.Docker && c.CallerUID == n.caller.UID && (c.Cgroup != nil || sig != unix.SIGKILL) {
		_ = c.RecordSignal(sig) // the stop itself must go ahead
		resumeSupervisor(c)     // its heartbeat may not be late yet
	}
}

// readCommandFile gives nothing for a file that cannot be read. The delegate will say why.
func (n *node) readCommandFile(path string) string {
	file := fileCopy{from: path}
	if n.openSource(&file) != nil {
		return ""
	}
	defer file.source.Close()
	var text string
	_ = n.nm.WithFileRights(func() (err error) {
		text, err = readSmall(file.source)
		return err
	})
	return text
}

// stopInCommand reads one of the NodeManager's Docker commands. The signal is 0 unless it stops a container.
// Hadoop 2 stops one with "stop", and Hadoop 3 with a "kill" of the image's own stop signal, which may be any.
func stopInCommand(text string) (id string, sig unix.Signal) {
	values := parseValues(text)
	switch command, signal := values["docker-command"], values["signal"]; {
	case command == "rm", command == "kill" && signal == "KILL":
		sig = unix.SIGKILL
	case command == "stop", command == "kill" && signal != "QUIT": // that name asks for a thread dump
		sig = unix.SIGTERM
	}
	return values["name"], sig
}
