package top

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/term"
)

const (
	// The alternate screen, no cursor, and no wrapping: the terminal knows best how wide a name is.
	enterScreen = "\x1b[?1049h\x1b[?25l\x1b[?7l"
	leaveScreen = "\x1b[?7h\x1b[?25h\x1b[?1049l"
	cursorHome  = "\x1b[H"
	clearLine   = "\x1b[2K"
	clearRest   = "\x1b[J"

	quitKeys        = "qQ\x03\x04" // with Ctrl-C and Ctrl-D
	refreshInterval = time.Second
)

// Watch redraws a terminal until the user quits or ctx ends, and leaves it as it was found.
// It may leave a read of keys pending, so the program should then exit.
func Watch(ctx context.Context, keys, screen *os.File, read func() Snapshot) error {
	before, err := term.MakeRaw(int(keys.Fd()))
	if err != nil {
		return err
	}
	defer func() { _ = term.Restore(int(keys.Fd()), before) }() // fails only if the terminal is gone
	fmt.Fprint(screen, enterScreen)
	defer fmt.Fprint(screen, leaveScreen)
	ctx, quit := context.WithCancel(ctx)
	defer quit()
	go func() { awaitQuit(keys); quit() }()
	for tick := time.Tick(refreshInterval); ; {
		if err := draw(screen, read()); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-tick:
		}
	}
}

func awaitQuit(keys *os.File) {
	for key := make([]byte, 1); !strings.Contains(quitKeys, string(key)); {
		if _, err := keys.Read(key); err != nil {
			return
		}
	}
}

func draw(screen *os.File, s Snapshot) error {
	width, height, _ := term.GetSize(int(screen.Fd())) // zeros give short ids and every row
	text := strings.Join(s.linesForScreen(width, height), "\r\n"+clearLine)
	_, err := fmt.Fprint(screen, cursorHome, clearLine, text, clearRest)
	return err
}
