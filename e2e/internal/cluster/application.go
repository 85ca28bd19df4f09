package cluster

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
)

// Application runs containers, through the application master in java/Master.java, which also
// describes the orders and events that pass between the two.
type Application struct {
	ID string

	cluster *Cluster
	master  *Daemon
	orders  *os.File
	numbers atomic.Int64
	events  sync.Map      // "word number" to a chan []string that holds the event's details
	gone    chan struct{} // closed once the master has exited
}

// Submit starts an application. It ends with Finish, or with the cluster.
func (c *Cluster) Submit(ctx context.Context) (*Application, error) {
	masterIn, orders, inErr := os.Pipe()
	events, masterOut, outErr := os.Pipe()
	defer masterIn.Close()
	defer masterOut.Close()
	a := &Application{cluster: c, orders: orders, gone: make(chan struct{})}
	err := errors.Join(inErr, outErr)
	if err == nil {
		a.master = &Daemon{
			cluster: c, name: "Master", args: c.masterCommand(), stdin: pathOf(masterIn), stdout: pathOf(masterOut),
		}
		err = a.master.Start()
	}
	if err != nil {
		return nil, errors.Join(err, orders.Close(), events.Close())
	}
	go a.listen(events)
	details, err := a.await(ctx, "ready", 0)
	if err != nil {
		return nil, err
	}
	a.ID = details[0]
	return a, nil
}

func (c *Cluster) masterCommand() []string {
	if c.kdc == nil {
		return append(c.Java(), "Master")
	}
	daemons := Cluster{kdc: c.kdc}
	return slices.Concat([]string{"/usr/bin/env"}, daemons.ticketVariables(), c.Java(),
		[]string{"Master", cmp.Or(c.client.name, KerberosUser)})
}

// pathOf names an open file in a way that the keeper can open.
func pathOf(f *os.File) string { return fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), f.Fd()) }

func (a *Application) listen(events *os.File) {
	defer close(a.gone)
	defer a.orders.Close()
	defer events.Close()
	lines := bufio.NewScanner(events)
	lines.Buffer(nil, 1<<20)
	for lines.Scan() {
		fields := strings.Split(lines.Text(), "\t")
		if len(fields) < 2 {
			continue // a remark by the JVM
		}
		for i, field := range fields {
			fields[i], _ = url.QueryUnescape(field) // Master.java encoded it
		}
		select {
		case a.eventChannel(fields[0] + " " + fields[1]) <- fields[2:]:
		default: // whoever ordered the last such event has stopped waiting
		}
	}
}

func (a *Application) eventChannel(key string) chan []string {
	box, _ := a.events.LoadOrStore(key, make(chan []string, 1))
	return box.(chan []string)
}

func (a *Application) order(word string, number int64, details ...string) error {
	line := strings.Join(append([]string{word, fmt.Sprint(number)}, details...), "\t")
	if _, err := a.orders.WriteString(line + "\n"); err != nil {
		return a.master.explain(fmt.Errorf("order %q: %w", word, err))
	}
	return nil
}

func (a *Application) await(ctx context.Context, word string, number int64) ([]string, error) {
	box := a.eventChannel(fmt.Sprint(word, " ", number))
	var err error
	select {
	case details := <-box:
		return details, nil
	case <-ctx.Done():
		err = context.Cause(ctx)
	case <-a.gone:
		if len(box) > 0 { // it sent the event just before it exited
			return <-box, nil
		}
		err = errors.New("the application master has exited")
	}
	return nil, a.master.explain(fmt.Errorf("waiting for the event %q: %w", word, err))
}

// ask gives an order and waits for the event that answers it.
func (a *Application) ask(ctx context.Context, word, event string, number int64, details ...string) ([]string, error) {
	if err := a.order(word, number, details...); err != nil {
		return nil, err
	}
	return a.await(ctx, event, number)
}

// NodeState returns the ResourceManager's view of the node, such as RUNNING or UNHEALTHY, and why.
func (a *Application) NodeState(ctx context.Context) (state, health string, err error) {
	details, err := a.ask(ctx, "node", "node", a.numbers.Add(1))
	if err != nil {
		return "", "", err
	}
	return details[0], details[1], nil
}

// NodeMiB returns the node's size as the ResourceManager has it.
func (a *Application) NodeMiB(ctx context.Context) (int, error) {
	details, err := a.ask(ctx, "node", "node", a.numbers.Add(1))
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(details[2])
}

// Finish ends the application. The NodeManager then deletes its folders, except for the logs.
func (a *Application) Finish(ctx context.Context) error {
	_, err := a.ask(ctx, "finish", "finished", 0)
	return err
}
