package source

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"yarnshim/internal/archive/source/yarnweb"
	"yarnshim/internal/record"
)

// What the ResourceManager says of an application's log aggregation.
const (
	aggregationOff  = "DISABLED"
	aggregationDone = "SUCCEEDED"
)

// YARN looks an id up with "yarn logs", or on the nodes while they have its logs. Each id gets a limited time.
func YARN(timeout time.Duration) Lookup {
	return func(id ID, f finder) {
		late := fmt.Errorf(`"yarn logs" did not finish within %v; is the ResourceManager up? --timeout allows longer`,
			timeout)
		ctx, cancel := context.WithTimeoutCause(context.Background(), timeout, late)
		defer cancel()
		l := &yarnLookup{id: id, to: f, nodesTimeout: timeout / 2} // the rest is for "yarn logs"
		if l.web, l.unknown = yarnweb.New(ctx); l.unknown == nil {
			defer l.web.Close()
			l.askResourceManager(ctx)
		}
		if id.Container == "" {
			l.findApplication(ctx)
		} else {
			l.findContainer(ctx)
		}
		if !l.found && l.web != nil && l.unknown != nil && !errors.Is(l.unknown, yarnweb.ErrNotFound) {
			f.skip(id.String(), fmt.Errorf("the ResourceManager's web service could not be asked: %.500w", l.unknown))
		}
	}
}

type yarnLookup struct {
	id           ID
	to           finder
	nodesTimeout time.Duration

	web     *yarnweb.Client
	app     yarnweb.Application
	unknown error // why the ResourceManager did not describe it

	mu               sync.Mutex // covers found and calls of to.found, while the nodes are searched
	found            bool
	skipped, sawLive bool // by "yarn logs"
}

func (l *yarnLookup) askResourceManager(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, l.nodesTimeout)
	defer cancel()
	l.app, l.unknown = l.web.Application(ctx, l.id.Application)
}

func (l *yarnLookup) isOnNodes() bool {
	return l.unknown == nil && (!l.app.Ended() || l.app.Aggregation == aggregationOff)
}

func (l *yarnLookup) findApplication(ctx context.Context) {
	var missing []string
	if l.isOnNodes() {
		missing = l.searchNodes(ctx)
	}
	switch f := l.finder(); {
	case !l.found:
		f.skipOnError(l.id.String(), l.explainNoMatch(f.runYarnLogs(ctx, l.id)))
		missing = append(l.missingFromYarnLogs(), missing...)
	case missing != nil && !l.app.Ended():
		_ = f.runYarnLogs(ctx, l.id) // it may add live containers, and the answer is partial anyway
	}
	for _, reason := range missing {
		l.to.partial(l.id.Application, reason)
	}
}

// explainNoMatch rewords a noMatchError. It says that there is no record only if all the logs are known to be there.
func (l *yarnLookup) explainNoMatch(err error) error {
	const instead = `save the job's own output, such as spark-submit's, and give explain that file`
	switch {
	case l.found || !errors.As(err, &noMatchError{}):
		return err
	case l.id.Container == "" && l.unknown == nil && l.app.Ended() && l.app.Aggregation == aggregationDone:
		return fmt.Errorf("%w; %s", errNoRecordInLogs, instead)
	}
	return fmt.Errorf(`"yarn logs" found no %s: check the id, and try again if the logs may not be aggregated yet; `+
		"if the job ran without yarnshim, %s", record.FileName, instead)
}

// missingFromYarnLogs says why "yarn logs" may have left containers out.
func (l *yarnLookup) missingFromYarnLogs() (reasons []string) {
	switch status := l.app.Aggregation; {
	case l.sawLive && l.unknown != nil:
		reasons = append(reasons, onlyLive,
			fmt.Sprintf("the ResourceManager's web service could not be asked (%.500v)", l.unknown))
	case l.sawLive:
		reasons = append(reasons, onlyLive)
	case l.found && l.app.Ended() && status != "" && status != aggregationOff && status != aggregationDone:
		reasons = append(reasons,
			fmt.Sprintf("not every node has reported that it uploaded its logs (log aggregation is %.40s)", status))
	}
	if l.found && l.skipped {
		reasons = append(reasons, "some of its logs could not be read")
	}
	return reasons
}

func (l *yarnLookup) findContainer(ctx context.Context) {
	err := l.finder().runYarnLogs(ctx, l.id)
	if !l.found && l.isOnNodes() {
		missing := l.searchNodes(ctx)
		if l.found {
			return
		}
		for _, reason := range missing {
			l.to.skip(l.id.String(), fmt.Errorf("it was not found on the nodes: %s", reason))
		}
	}
	l.to.skipOnError(l.id.String(), l.explainNoMatch(err))
}

func (l *yarnLookup) searchNodes(ctx context.Context) (missing []string) {
	ctx, cancel := context.WithTimeoutCause(ctx, l.nodesTimeout,
		fmt.Errorf("the nodes got %v in all; --timeout allows longer", l.nodesTimeout))
	defer cancel()
	s := nodeSearch{web: l.web, id: l.id, app: l.app, to: l.finder()}
	s.run(ctx)
	return s.missing
}

// finder notes what passes through it.
func (l *yarnLookup) finder() finder {
	return finder{
		found: func(source string, r *record.Record, flaw error) {
			l.mu.Lock()
			defer l.mu.Unlock()
			l.found = true
			l.to.found(source, r, flaw)
		},
		skip: func(source string, err error) {
			l.skipped = true
			l.to.skip(source, err)
		},
		partial: func(string, string) { l.sawLive = true },
	}
}
