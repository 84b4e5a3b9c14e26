package main

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"
)

// progressDelay is how long work must take to be worth a bar.
const progressDelay = 300 * time.Millisecond

// barWidth leaves room for the counts on a line of 80 columns.
const barWidth = 40

// progress is a bar on standard error. It appears only on a terminal, and only
// after progressDelay, so quick work pays nothing for it.
type progress struct {
	mu            sync.Mutex
	done, planned int
	stopped       bool
	display       *mpb.Progress
	bar           *mpb.Bar
}

// startProgress begins to count in a unit such as "starts". Call stop before printing.
func startProgress(cmd *cobra.Command, unit string) *progress {
	p := &progress{}
	if isTerminal(cmd.ErrOrStderr()) && os.Getenv("TERM") != "dumb" {
		began := time.Now()
		time.AfterFunc(progressDelay, func() { p.show(cmd.ErrOrStderr(), cmd.Name(), unit, began) })
	}
	return p
}

func (p *progress) show(w io.Writer, title, unit string, began time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stopped {
		return
	}
	count := decor.Any(func(s decor.Statistics) string {
		if s.Total == 0 {
			return ""
		}
		return fmt.Sprintf("%d/%d %s ", s.Current, s.Total, unit)
	})
	p.display = mpb.New(mpb.WithOutput(w), mpb.WithWidth(barWidth))
	p.bar = p.display.AddBar(0, mpb.PrependDecorators(decor.Name(title)),
		mpb.AppendDecorators(count, decor.NewElapsed(decor.ET_STYLE_GO, began)))
	p.draw()
}

// set has the form of gp.Options.Progress. The plan may grow.
func (p *progress) set(done, planned int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.done, p.planned = done, planned
	if p.bar != nil {
		p.draw()
	}
}

func (p *progress) draw() {
	p.bar.SetTotal(int64(p.planned), false)
	p.bar.SetCurrent(int64(p.done))
}

// stop removes the bar.
func (p *progress) stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stopped = true
	if p.bar != nil {
		p.bar.Abort(true)
		p.display.Wait()
		p.bar = nil
	}
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}
