package archive

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"time"
)

// writeWithRetry starts again with a new writer after a transient error, until the timeout has passed.
func (a *Archive) writeWithRetry(flaw func(string, error), work func(*writer) error) error {
	var giveUp time.Time
	for pause := 100 * time.Millisecond; ; pause = min(2*pause, 4*time.Second) {
		w := a.newWriter(flaw)
		err := work(w)
		if !hdfsDown(err) {
			w.close()
		}
		if err == nil {
			return nil
		}
		if giveUp.IsZero() {
			giveUp = time.Now().Add(a.timeout)
		}
		if !errors.As(err, &transientError{}) || time.Now().After(giveUp) {
			return fmt.Errorf("%s: %w", a.location, err)
		}
		time.Sleep(pause/2 + rand.N(pause))
	}
}
