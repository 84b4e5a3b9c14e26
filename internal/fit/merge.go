package fit

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/optim"
	"github.com/kernfit/kernfit/restarts"
)

// Merger joins the shards of a fit. It keeps only the best model so far.
type Merger struct {
	best      *Model
	histories map[int]History // by shard
}

// Add takes one shard. It refuses one of other data or settings, one that it
// has already, and one that was interrupted.
func (g *Merger) Add(m *Model) error {
	shard := m.Options.Shard
	_, again := g.histories[shard.Index]
	switch {
	case shard.Count < 1 || shard.Count > restarts.MaxCount || shard.Index < 1 || shard.Index > shard.Count || len(m.History.Searches) == 0:
		return errors.New("the model is not a shard of a fit")
	case m.History.Interrupted:
		return fmt.Errorf("shard %d/%d was interrupted: run it again", shard.Index, shard.Count)
	case g.best == nil:
		g.best, g.histories = m, map[int]History{}
	case !reflect.DeepEqual(m.Set.Rows, g.best.Set.Rows):
		return fmt.Errorf("shard %d/%d was fitted to other data than the shards before it", shard.Index, shard.Count)
	case differs(m, g.best) != "":
		return fmt.Errorf("shard %d/%d has other settings than the shards before it: %s", shard.Index, shard.Count, differs(m, g.best))
	case again:
		return fmt.Errorf("shard %d/%d is given twice", shard.Index, shard.Count)
	}
	g.histories[shard.Index] = m.History
	a, b := m.History.Searches[0], g.best.History.Searches[0]
	x, y := a.Optima()[0].Best, b.Optima()[0].Best
	if cmp.Or(cmp.Compare(a.Score, b.Score), cmp.Compare(x.NLL, y.NLL), x.Index-y.Index) < 0 {
		g.best = m
	}
	return nil
}

// differs names a setting that two shards do not share.
func differs(a, b *Model) string {
	if !reflect.DeepEqual(a.Spec.Source, b.Spec.Source) || !slices.Equal(a.Spec.Names, b.Spec.Names) ||
		!maps.EqualFunc(a.Spec.Levels, b.Spec.Levels, slices.Equal) {
		return "the columns differ"
	}
	x, y := sharedSettings(a), sharedSettings(b)
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(x)), slices.Sorted(maps.Keys(y))) {
		if ours, theirs := string(x[name]), string(y[name]); ours != theirs {
			return fmt.Sprintf("%s is %s, not %s", name, cmp.Or(ours, "the default"), cmp.Or(theirs, "the default"))
		}
	}
	return ""
}

// sharedSettings is what every shard of a fit has in common, as a file spells it.
func sharedSettings(m *Model) (settings map[string]json.RawMessage) {
	spec, opts := m.Spec, m.Options
	if m.History.Auto {
		spec = spec.Candidate(kernel.Auto())
	}
	opts.Shard.Index = 0
	opts.Method.Name = cmp.Or(opts.Method.Name, optim.Methods()[0].Name)
	text, _ := json.Marshal(newFile(spec, opts).Settings) // which hold no number that JSON lacks
	_ = json.Unmarshal(text, &settings)
	return settings
}

// Model returns the best shard's model, with the starts of them all. It is an
// error, which names them, if any shards are missing.
func (g *Merger) Model() (*Model, error) {
	if g.best == nil {
		return nil, errors.New("there are no shards to merge")
	}
	merged, count := *g.best, g.best.Options.Shard.Count
	merged.Options.Shard, merged.History.Searches, merged.History.Evaluations = restarts.Shard{}, nil, 0
	var missing []int
	for index := 1; index <= count; index++ {
		history, ok := g.histories[index]
		if !ok {
			missing = append(missing, index)
		}
		merged.History = joined(merged.History, history)
	}
	if len(missing) > 0 {
		return nil, fmt.Errorf("missing shards %s of %d: run them, and merge again", ranges(missing), count)
	}
	for _, search := range merged.History.Searches {
		if err := merged.regroup(search); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(merged.History.Searches, func(a, b Search) int { return cmp.Compare(a.Score, b.Score) })
	return &merged, merged.drawStage(context.Background())
}

func joined(r, other History) History {
	r.Evaluations += other.Evaluations
	for _, search := range other.Searches {
		at := slices.IndexFunc(r.Searches, func(s Search) bool { return s.Kernel == search.Kernel })
		if at < 0 {
			at, r.Searches = len(r.Searches), append(r.Searches, Search{Kernel: search.Kernel, Score: search.Score})
		}
		s := &r.Searches[at]
		s.Score, s.Starts = min(s.Score, search.Score), append(s.Starts, search.Starts...)
	}
	return r
}

// regroup sorts a joined search's starts and numbers their optima.
func (m *Model) regroup(search Search) error {
	spec := m.Spec
	if m.History.Auto {
		k, err := kernel.Parse(search.Kernel)
		if err != nil {
			return err
		}
		spec = spec.Candidate(k)
	}
	space, err := NewSpace(m.Compiled, spec, m.Inference, model.Neighborhoods{})
	if err != nil {
		return err
	}
	slices.SortFunc(search.Starts, func(a, b Start) int { return a.Index - b.Index })
	ends := make([]restarts.Start, len(search.Starts))
	for i, s := range search.Starts {
		ends[i] = restarts.Start{Index: s.Index, Result: optim.Result{F: s.NLL / space.NLL(1), Stop: s.Stop}}
		if s.Optimum >= 0 {
			if ends[i].X, err = space.Locate(s.Params); err != nil {
				return err
			}
		}
	}
	number(search.Starts, restarts.Group(ends, space.Distance))
	return nil
}

// ranges spells rising numbers as a job array does, such as "3,7-9", as far as a line allows.
func ranges(numbers []int) string {
	const most = 40
	var words []string
	for len(numbers) > 0 && len(words) < most {
		run := 1
		for run < len(numbers) && numbers[run] == numbers[0]+run {
			run++
		}
		if run > 2 {
			words, numbers = append(words, fmt.Sprintf("%d-%d", numbers[0], numbers[run-1])), numbers[run:]
		} else {
			words, numbers = append(words, strconv.Itoa(numbers[0])), numbers[1:]
		}
	}
	if len(numbers) > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(words, ","), len(numbers))
	}
	return strings.Join(words, ",")
}
