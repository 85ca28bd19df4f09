package archive

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"net"
	"net/url"
	"path"
	"sync/atomic"
	"time"

	"github.com/colinmarc/hdfs/v2"
)

// hdfsStore is a store in HDFS.
type hdfsStore struct {
	root    string
	options hdfs.ClientOptions
	timeout time.Duration
	client  *hdfs.Client // nil until it is needed, and after a failure

	dataNode atomic.Pointer[string] // the last that the current call dialled, which the library's errors leave out
}

func openHDFS(u *url.URL, o Options) (store, error) {
	options, err := clientOptions(u.Host, o)
	return newHDFSStore(u.Path, options, o.Timeout), err
}

func newHDFSStore(root string, options hdfs.ClientOptions, timeout time.Duration) *hdfsStore {
	r := &hdfsStore{root: root, options: options, timeout: timeout}
	r.options.DatanodeDialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		r.dataNode.Store(&address)
		return new(net.Dialer).DialContext(ctx, network, address)
	}
	return r
}

func (r *hdfsStore) sub(dir string) (store, error) {
	return newHDFSStore(r.path(dir), r.options, r.timeout), nil
}

func (r *hdfsStore) close() {
	if r.client != nil {
		go r.client.Close() // it waits for any call that hangs
		r.client = nil
	}
}

func (r *hdfsStore) path(name string) string { return path.Join(r.root, name) }

func (r *hdfsStore) list(dir string) ([]string, error) {
	return callWithRetry(r, func(c *hdfs.Client) ([]string, error) {
		f, err := c.Open(r.path(dir))
		if err != nil {
			return nil, err
		}
		defer f.Close()
		if !f.Stat().IsDir() {
			return nil, fs.ErrNotExist
		}
		return f.Readdirnames(0)
	})
}

func (r *hdfsStore) exists(name string) (bool, error) {
	_, err := callWithRetry(r, func(c *hdfs.Client) (fs.FileInfo, error) { return c.Stat(r.path(name)) })
	return existsFromError(err)
}

func (r *hdfsStore) read(name string) ([]byte, error) {
	return callWithRetry(r, func(c *hdfs.Client) ([]byte, error) {
		f, err := c.Open(r.path(name))
		if err != nil {
			return nil, err
		}
		defer f.Close()
		return readAll(f, f.Stat())
	})
}

func (r *hdfsStore) mkdirAll(dir string) error {
	_, err := callWithRetry(r, func(c *hdfs.Client) (any, error) { return nil, c.MkdirAll(r.path(dir), dirMode) })
	return err
}

func (r *hdfsStore) removeAll(name string) error {
	_, err := callWithRetry(r, func(c *hdfs.Client) (any, error) { return nil, c.RemoveAll(r.path(name)) })
	return err
}

func (r *hdfsStore) touch(name string) error {
	_, err := callWithRetry(r, func(c *hdfs.Client) (any, error) { return nil, r.write(c, r.path(name), nil) })
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

func (r *hdfsStore) replace(stage, name string, data []byte) error {
	staged := r.path(path.Join(stage, rand.Text()))
	_, err := callOnce(r, func(c *hdfs.Client) (any, error) {
		if err := r.write(c, staged, data); err != nil {
			return nil, err
		}
		return nil, c.Rename(staged, r.path(name))
	})
	return err
}

func (r *hdfsStore) write(c *hdfs.Client, path string, data []byte) error {
	defaults, err := c.ServerDefaults()
	if err != nil {
		return err
	}
	f, err := c.CreateFile(path, defaults.Replication, defaults.BlockSize, fileMode)
	if err != nil {
		return err
	}
	if len(data) > 0 {
		if _, err = f.Write(data); err == nil {
			err = f.Sync()
		}
	}
	return cmp.Or(err, r.closeFile(f))
}

// closeFile waits until the DataNodes have told the NameNode of the last block.
func (r *hdfsStore) closeFile(f *hdfs.FileWriter) error {
	err := f.Close()
	for pause := 5 * time.Millisecond; hdfs.IsErrReplicating(err) && pause < r.timeout; pause *= 2 {
		time.Sleep(pause)
		err = f.Close()
	}
	return err
}
