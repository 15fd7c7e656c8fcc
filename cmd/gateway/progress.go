package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const barWidth = 30

// progress shows how far some work has come: on a terminal as a bar that is
// redrawn, and elsewhere as a line for each further tenth.
type progress struct {
	out      io.Writer
	terminal bool
	label    string
	started  time.Time
	// drawn says that the bar is on the screen.
	drawn  bool
	tenths int64
}

func newProgress(out io.Writer, label string) *progress {
	return &progress{out: out, label: label, started: time.Now(), terminal: isTerminal(out) && os.Getenv("TERM") != "dumb"}
}

func isTerminal(out io.Writer) bool {
	file, ok := out.(*os.File)
	if !ok {
		return false
	}
	_, err := unix.IoctlGetWinsize(int(file.Fd()), unix.TIOCGWINSZ)
	return err == nil
}

func (p *progress) show(percent int64) {
	percent = min(max(percent, 0), 100)
	elapsed := time.Since(p.started).Round(time.Second)
	switch {
	case p.terminal:
		filled := int(percent) * barWidth / 100
		fmt.Fprintf(p.out, "\r[%s%s] %3d%% %s\x1b[K", strings.Repeat("#", filled), strings.Repeat("-", barWidth-filled), percent, elapsed)
		p.drawn = true
	case percent/10 > p.tenths:
		fmt.Fprintf(p.out, "%s: %d%% after %s\n", p.label, percent, elapsed)
		p.tenths = percent / 10
	}
}

// clear takes the bar off the screen, so that something else can be printed.
func (p *progress) clear() {
	if p.drawn {
		fmt.Fprint(p.out, "\r\x1b[K")
		p.drawn = false
	}
}
