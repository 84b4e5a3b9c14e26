// Package triallog joins a [tune.Study] to the log of the command kernfit tune: a CSV
// file with a line for each finished trial. Either can resume a run that the other began.
package triallog

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/kernfit/kernfit/internal/cli/trials"
	"github.com/kernfit/kernfit/tune"
)

// Options adjust a log.
type Options struct {
	// Study is for [tune.NewStudy]. Its OnTrial hears of new trials, once they are on disk.
	Study tune.Options
	// Trials is how many finished trials the log is to hold. The default is the limit, 20,000.
	Trials int
	// Numbered starts a new log with the column "trial", unless that name is taken.
	Numbered bool
	// Ignore names columns of an existing log that are not parameters.
	Ignore []string
	// Note, if set, is told what the log was taken to hold, and of each trial that it could not take.
	Note func(message string)
}

// ErrWrite is wrapped by the error for a trial that could not be added, which quotes its line.
var ErrWrite = errors.New("cannot write")

// Log is a file of trials, which it holds locked until it is closed.
type Log struct {
	// Study knows the log's trials. Each further one is on disk before Tell returns.
	Study *tune.Study
	// Params are the study's: those that were given, with the log's other levels as Dropped.
	Params []tune.Param

	file *trials.Log
	// openingFailures tell of a broken function, not of their points, so Study is not told of them.
	openingFailures []tune.Trial
	wanted          int // how many trials Study is to have
	offset          int // from the study's numbers to the log's
}

// Open creates a log, or resumes one. It changes nothing in a file that it refuses.
func Open(path string, params []tune.Param, opts Options) (*Log, error) {
	fresh, err := tune.NewStudy(params, opts.Study)
	if err != nil {
		return nil, err
	}
	if opts.Trials < 0 || opts.Trials > trials.Max {
		return nil, fmt.Errorf("%d trials: a log holds from 0 to %d", opts.Trials, trials.Max)
	}
	layout, err := trials.NewLayout(params, opts.Study.Outputs, opts.Numbered, opts.Ignore)
	if err != nil {
		return nil, err
	}
	l := &Log{wanted: cmp.Or(opts.Trials, trials.Max)}
	l.file, err = trials.OpenLog(path, layout, opts.notef)
	if err != nil {
		return nil, err
	}
	err = l.file.Resume(func(earlier *trials.Table) error { return l.resume(path, earlier, fresh.DesignSize(), opts) })
	if err != nil {
		return nil, errors.Join(err, l.Close())
	}
	if layout.Numbered && !l.file.IsNumbered() && opts.Study.Jobs > 1 {
		opts.notef("%s has no column %q, so it will not show which number each trial had", path, trials.NumberColumn)
	}
	return l, nil
}

func (o Options) notef(format string, args ...any) {
	if o.Note != nil {
		o.Note(fmt.Sprintf(format, args...))
	}
}

// resume makes the study of the log's trials.
func (l *Log) resume(path string, earlier *trials.Table, designSize int, opts Options) (err error) {
	counts := earlier.Counts()
	if len(earlier.Rows) > 0 {
		opts.notef("%s: resuming after these trials: %v", path, counts)
	}
	if counts.Pending > 0 {
		opts.notef("%s: each row with no value will be avoided as pending, and not run", path)
	}
	if counts.Succeeded == 0 {
		designSize = min(designSize, l.wanted)
	}
	l.openingFailures = earlier.CutOpeningFailures(designSize)
	if counts.Succeeded > 0 {
		l.wanted -= len(l.openingFailures)
	} else if len(l.openingFailures) > 0 {
		opts.notef("%s: none of its trials succeeded, so the study starts afresh, and they do not count", path)
	}
	l.Params, l.offset = earlier.Params, earlier.LastNumber-len(earlier.Rows)

	study, resumed := opts.Study, false
	study.Seed += uint64(len(l.openingFailures)) // in case the design was at fault after all
	study.OnTrial = func(number int, t tune.Trial) error {
		if !resumed {
			return nil
		}
		return l.add(l.Number(number), t, opts)
	}
	l.Study, err = tune.NewStudy(l.Params, study)
	if err == nil {
		err = earlier.Tell(l.Study)
	}
	resumed = true
	return err
}

func (l *Log) add(number int, t tune.Trial, opts Options) error {
	if err := l.file.Add(l.Params, number, t); err != nil {
		err = fmt.Errorf("%w to %w", ErrWrite, err)
		opts.notef("%v", err) // a run returns only one error, and each of these holds a trial
		return err
	}
	if opts.Study.OnTrial == nil {
		return nil
	}
	return opts.Study.OnTrial(number, t)
}

// Close lets another run take the log.
func (l *Log) Close() error { return l.file.Close() }

// Remaining is how many more trials Options.Trials asks for.
func (l *Log) Remaining() int { return max(l.wanted-len(l.Study.Trials()), 0) }

// Trials lists the log's finished trials. Unlike Study, it includes a starting design that failed whole.
func (l *Log) Trials() []tune.Trial { return slices.Concat(l.openingFailures, l.Study.Trials()) }

// Number turns a number from [tune.Study.RunOutputs] into the one that the log gives that trial.
func (l *Log) Number(inStudy int) int { return inStudy + l.offset }
