package cluster

import (
	"fmt"
	"net"
	"strconv"
)

const loopback = "127.0.0.1"

// The ports lie below those that the kernel gives to clients, so none is taken while its server is down.
// They lie above those that daemons take by default, such as 13562 for the shuffle and 19888 for the job history.
const firstPort, lastPort = 20000, 32767

// FreeAddress returns a host and port on loopback that nothing listens on, and never the same one twice.
func (c *Cluster) FreeAddress() (string, error) {
	for {
		port := int(c.port.Add(1))
		address := net.JoinHostPort(loopback, strconv.Itoa(port))
		listener, err := net.Listen("tcp", address)
		if err == nil {
			return address, listener.Close()
		}
		if port >= lastPort {
			return "", fmt.Errorf("find a free port: %w", err)
		}
	}
}

// addresses gives each key a free address.
func (c *Cluster) addresses(keys ...string) (p properties, err error) {
	p = properties{}
	for _, key := range keys {
		if p[key], err = c.FreeAddress(); err != nil {
			return nil, err
		}
	}
	return p, nil
}
