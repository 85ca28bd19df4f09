package cluster

import (
	"context"
	"fmt"
	"time"
)

// poll repeats check until it is done or fails.
func poll(ctx context.Context, what string, check func() (done bool, err error)) error {
	for {
		if done, err := check(); done || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("waiting for %s: %w", what, context.Cause(ctx))
		case <-time.After(50 * time.Millisecond):
		}
	}
}
