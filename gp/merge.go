package gp

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/kernfit/kernfit/internal/modelfile"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/optim"
	"github.com/kernfit/kernfit/restarts"
)

// Merger joins the models that Fit made for each Options.Shard into the one that
// an unsharded Fit makes. It keeps only the best so far, so that shards can be
// loaded one at a time. The zero value is ready to use.
type Merger struct {
	best    *Model
	records map[int]Record // by shard
}

// Add takes one shard. It refuses one of other data or settings, one that it
// has already, and one that was interrupted.
func (g *Merger) Add(m *Model) error {
	shard := m.opts.Shard
	_, again := g.records[shard.Index]
	switch {
	case shard.Count < 1 || shard.Count > restarts.MaxCount || shard.Index < 1 || shard.Index > shard.Count || len(m.record.Searches) == 0:
		return errors.New("the model is not a shard of a fit")
	case m.record.Interrupted:
		return fmt.Errorf("shard %d/%d was interrupted: run it again", shard.Index, shard.Count)
	case g.best == nil:
		g.best, g.records = m, map[int]Record{}
	case !reflect.DeepEqual(m.posterior.Set.Rows, g.best.posterior.Set.Rows):
		return fmt.Errorf("shard %d/%d was fitted to other data than the shards before it", shard.Index, shard.Count)
	case differs(m, g.best) != "":
		return fmt.Errorf("shard %d/%d has other settings than the shards before it: %s", shard.Index, shard.Count, differs(m, g.best))
	case again:
		return fmt.Errorf("shard %d/%d is given twice", shard.Index, shard.Count)
	}
	g.records[shard.Index] = m.record
	a, b := m.record.Searches[0], g.best.record.Searches[0]
	x, y := a.Optima()[0].Best, b.Optima()[0].Best
	if cmp.Or(cmp.Compare(a.Score, b.Score), cmp.Compare(x.NLL, y.NLL), x.Index-y.Index) < 0 {
		g.best = m
	}
	return nil
}

// differs names a setting that two shards do not share.
func differs(a, b *Model) string {
	if !reflect.DeepEqual(a.opts.Source, b.opts.Source) || !slices.Equal(a.opts.Names, b.opts.Names) || !reflect.DeepEqual(a.opts.Levels, b.opts.Levels) {
		return "the columns differ"
	}
	x, y := reflect.ValueOf(shared(a)), reflect.ValueOf(shared(b))
	for i := range x.NumField() {
		if !reflect.DeepEqual(x.Field(i).Interface(), y.Field(i).Interface()) {
			return fmt.Sprintf("%s is %v, not %v", x.Type().Field(i).Name, x.Field(i), y.Field(i))
		}
	}
	return ""
}

// shared is the settings that every shard of a fit has.
func shared(m *Model) modelfile.Settings {
	o := m.opts
	if o.Shard.Index = 0; m.record.Auto {
		o.Kernel = kernel.SE()
		o = o.forCandidate()
		o.Kernel = kernel.Auto()
	}
	s := saveSettings(o)
	s.Method = cmp.Or(s.Method, optim.Methods()[0].Name)
	if len(s.Fix) == 0 {
		s.Fix = nil
	}
	if len(s.Start) == 0 {
		s.Start = nil
	}
	return s
}

// Model returns the best shard's model, with the starts of them all. It is an
// error, which names them, if any shards are missing.
func (g *Merger) Model() (*Model, error) {
	if g.best == nil {
		return nil, errors.New("there are no shards to merge")
	}
	merged, count := g.best.withRecord(g.best.Record()), g.best.opts.Shard.Count
	merged.opts.Shard, merged.record.Searches, merged.record.Evaluations = restarts.Shard{}, nil, 0
	var missing []string
	for index := 1; index <= count; index++ {
		record, ok := g.records[index]
		if !ok {
			missing = append(missing, strconv.Itoa(index))
		}
		merged.record.join(record)
	}
	if len(missing) > 0 {
		return nil, fmt.Errorf("missing shards %s of %d: run them, and merge again", strings.Join(missing, ","), count)
	}
	for _, search := range merged.record.Searches {
		if err := merged.regroup(search); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(merged.record.Searches, func(a, b Search) int { return cmp.Compare(a.Score, b.Score) })
	return merged, nil
}

func (r *Record) join(other Record) {
	r.Evaluations += other.Evaluations
	for _, search := range other.Searches {
		at := slices.IndexFunc(r.Searches, func(s Search) bool { return s.Kernel == search.Kernel })
		if at < 0 {
			at, r.Searches = len(r.Searches), append(r.Searches, Search{Kernel: search.Kernel, Score: search.Score})
		}
		s := &r.Searches[at]
		s.Score, s.Starts = min(s.Score, search.Score), append(s.Starts, search.Starts...)
	}
}

// regroup sorts a joined search's starts and numbers their optima.
func (m *Model) regroup(search Search) (err error) {
	opts := m.opts
	if m.record.Auto {
		if opts.Kernel, err = kernel.Parse(search.Kernel); err != nil {
			return err
		}
		opts = opts.forCandidate()
	}
	obj, err := m.likelihood.With(likelihoodOptions(nil, opts, m.record))
	if err != nil {
		return err
	}
	space := obj.Search()
	slices.SortFunc(search.Starts, func(a, b Start) int { return a.Index - b.Index })
	ends := make([]restarts.Start, len(search.Starts))
	for i, s := range search.Starts {
		ends[i] = restarts.Start{Index: s.Index, Result: optim.Result{F: s.NLL / space.NLL(1), Stop: s.Stop}}
		if s.Optimum >= 0 {
			if ends[i].X, err = space.Vector(s.Params); err != nil {
				return err
			}
		}
	}
	number(search.Starts, restarts.Group(ends, space.Distance))
	return nil
}
