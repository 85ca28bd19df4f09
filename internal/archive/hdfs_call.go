package archive

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/colinmarc/hdfs/v2"

	"yarnshim/internal/kerberos"
)

var (
	errNoAnswer   = errors.New("HDFS gave no answer")
	errNoNameNode = errors.New("no NameNode is available")
)

// hdfsDown tells a failure of HDFS as a whole from that of one file.
func hdfsDown(err error) bool { return errors.Is(err, errNoAnswer) || errors.Is(err, errNoNameNode) }

// transientError marks a failure that may not happen on another try.
type transientError struct{ error }

func (p transientError) Unwrap() error { return p.error }

// withTimeout gives up on a call, since the library has waits that no option bounds. The call may yet take effect.
func withTimeout[T any](timeout time.Duration, call func() (T, error)) (T, error) {
	var value, none T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = call()
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-time.After(timeout):
		return none, fmt.Errorf("%w in %v", errNoAnswer, timeout)
	}
}

// connect finds the active NameNode. Given them all at once, the library would circle for ever
// between a standby and one that is slow to fail, and would report only the last one's error.
func (r *hdfsStore) connect() error {
	var causes []string
	for i, address := range r.options.Addresses {
		options := r.options
		options.Addresses = []string{address}
		if options.KerberosClient != nil { // the library would put a short name or an alias in place of _HOST
			host, _, _ := net.SplitHostPort(address)
			principal := kerberos.ParsePrincipal(options.KerberosServicePrincipleName)
			options.KerberosServicePrincipleName = principal.On(host).String()
		}
		client, err := withTimeout(r.timeout, func() (*hdfs.Client, error) { return dialActive(options) })
		if err == nil {
			r.client = client
			r.options.Addresses = slices.Concat(r.options.Addresses[i:], r.options.Addresses[:i])
			return nil
		}
		causes = append(causes, address+": "+describeConnectError(err))
	}
	return transientError{fmt.Errorf("%w: %s", errNoNameNode, strings.Join(causes, "; "))}
}

// describeConnectError goes by the text, which is all that the library keeps of a failure to connect.
func describeConnectError(err error) string {
	if strings.Contains(err.Error(), "StandbyException") {
		return "it is a standby"
	}
	return strings.NewReplacer("stat /: ", "", "no available namenodes: ", "").Replace(withoutStack(err).Error())
}

func dialActive(options hdfs.ClientOptions) (*hdfs.Client, error) {
	client, err := hdfs.NewClient(options)
	if err != nil {
		return nil, err
	}
	if _, err := client.Stat("/"); err != nil {
		client.Close()
		return nil, err
	}
	return client, nil
}

// callOnce makes one call. After a failure that is not the NameNode's final answer, the next call reconnects.
func callOnce[T any](r *hdfsStore, call func(*hdfs.Client) (T, error)) (value T, err error) {
	if r.client == nil {
		if err := r.connect(); err != nil {
			return value, err
		}
	}
	client := r.client
	r.dataNode.Store(nil)
	if value, err = withTimeout(r.timeout, func() (T, error) { return call(client) }); err == nil {
		return value, nil
	}
	if errors.Is(err, fs.ErrPermission) {
		return value, fmt.Errorf("%w to the HDFS user %s", err, client.User())
	}
	if isFinalError(err) {
		return value, withoutStack(err)
	}
	r.close()
	if address := r.dataNode.Load(); address != nil {
		err = fmt.Errorf("with DataNode %s: %w", *address, err)
	}
	return value, transientError{withoutStack(err)}
}

// callWithRetry is for a call that does no harm if it is repeated, or takes effect late. It survives a failover.
func callWithRetry[T any](r *hdfsStore, call func(*hdfs.Client) (T, error)) (T, error) {
	connected := r.client != nil
	value, err := callOnce(r, call)
	if connected && errors.As(err, &transientError{}) && !errors.Is(err, errNoAnswer) {
		return callOnce(r, call)
	}
	return value, err
}

// exception is an error that a NameNode threw.
type exception interface {
	error
	hdfs.Error
}

func isFinalError(err error) bool {
	if thrown, ok := errors.AsType[exception](err); ok {
		return !strings.HasSuffix(thrown.Exception(), ".RetriableException")
	}
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrExist) || errors.Is(err, errDamaged)
}

// withoutStack puts the words of a Java exception, without its stack, in place of the library's bare class name.
func withoutStack(err error) error {
	if thrown, ok := errors.AsType[exception](err); ok {
		words, _, _ := strings.Cut(thrown.Message(), "\n\tat ")
		class := thrown.Exception()[strings.LastIndex(thrown.Exception(), ".")+1:]
		return fmt.Errorf("%s: %s", class, strings.Join(strings.Fields(words), " "))
	}
	return err
}
