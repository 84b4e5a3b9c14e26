package fit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/modelfile"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/optim"
	"github.com/kernfit/kernfit/restarts"
)

// Snapshot returns the model's saved form, which shares its memory.
func (m *Model) Snapshot() (*modelfile.GP, error) {
	saved := newFile(m.Spec, m.Options)
	if err := saved.NoteCode(m.Posterior); err != nil {
		return nil, err
	}
	saved.Params, saved.NLL, saved.Record.Inference = modelfile.Params(m.Params), m.NLL, m.Inference
	saved.Data = modelfile.DataOf(m.Set.Rows)
	saved.Data.Pseudo = m.Settled()
	saveHistory(&saved.Record, m.History)
	saved.Share = m.averaging.share
	for _, d := range m.averaging.draws {
		one := modelfile.Draw{Weight: d.Weight, Params: modelfile.Params(d.Params)}
		if name := d.Kernel.String(); name != saved.Settings.Kernel {
			one.Kernel = name
		}
		saved.Draws = append(saved.Draws, one)
	}
	return saved, nil
}

func (m *Model) loadDraws(saved *modelfile.GP, code []modelfile.Code) (err error) {
	if m.Options.Shard.Count > 0 && len(saved.Draws) == 0 && !m.History.Interrupted {
		return m.drawStage(context.Background()) // a shard of format 2 left that until it predicted
	}
	var draws []Draw
	for _, one := range saved.Draws {
		d := Draw{one.Weight, m.Spec.Kernel, model.Params(one.Params)}
		if one.Kernel != "" {
			if d.Kernel, err = kernel.Parse(one.Kernel, modelfile.OfType[kernel.Named](code)...); err != nil {
				return err
			}
		}
		draws = append(draws, d)
	}
	return m.setDraws(draws, cmp.Or(saved.Share, m.uncertaintyAt(1))) // format 2 left that to the rows
}

func newFile(spec model.Spec, o Options) *modelfile.GP {
	saved := &modelfile.GP{Settings: modelfile.Settings{Method: o.Method.Name, Restarts: o.Restarts, Shard: [2]int{o.Shard.Index, o.Shard.Count}}}
	saved.SetSpec(spec)
	return saved
}

// Restore is the inverse of Snapshot.
func Restore(saved *modelfile.GP, code ...modelfile.Code) (*Model, error) {
	if saved == nil {
		return nil, modelfile.Damaged(errors.New("it holds no model"))
	}
	rows, err := saved.Rows()
	if err != nil {
		return nil, modelfile.Damaged(err)
	}
	spec, err := saved.Spec(code...)
	if errors.Is(err, kernel.ErrNotSupplied) {
		return nil, fmt.Errorf("the model file cannot be used: %w", err)
	}
	if err != nil {
		return nil, modelfile.Damaged(err)
	}
	m := &Model{NLL: saved.NLL, Options: loadOptions(saved.Settings)}
	if m.History, err = loadHistory(saved.Record); err != nil {
		return nil, modelfile.Damaged(err)
	}
	spec.AverageKernels = spec.AverageKernels || m.History.Auto // format 2 had only the latter
	c, err := saved.Record.Compile(spec, rows)
	if err == nil {
		m.Posterior, err = c.Condition(model.Params(saved.Params))
	}
	if err == nil {
		err = saved.CheckCode(m.Posterior)
	}
	if err == nil {
		err = m.Resume(saved.Data.Pseudo)
	}
	if err == nil {
		err = m.loadDraws(saved, code)
	}
	// A large factor takes seconds, and warm starts and most shards never need it.
	if err == nil && c.Set.Sites() <= c.Spec.Limits.ExactFit && m.Options.Shard.Count == 0 {
		err = m.Prepare(context.Background())
	}
	if err != nil {
		return nil, fmt.Errorf("the model file cannot be used: %w", err)
	}
	if saved.Probes == nil && len(m.Kernel.Customs()) > 0 && !m.matchesNLL() { // as before format 3
		return nil, fmt.Errorf("the model file cannot be used: %w", modelfile.ErrChanged)
	}
	if saved.Unsigned && !m.matchesNLL() {
		return nil, errors.New("the model file has been altered or damaged: its rows and parameters do not give the nll that it holds")
	}
	return m, nil
}

// matchesNLL stands in for a checksum, where the likelihood is cheap and well enough
// conditioned to come out the same on every processor.
func (m *Model) matchesNLL() bool {
	const slack, slackPerRow = 0.01, 1e-3
	conditioned := m.Inference.Jitter || m.NoiseVar() >= model.NoiseFloor/2*m.Signal()*m.Signal()
	if !conditioned || m.History.Interrupted || m.Inference.Neighbors > 0 || m.Set.Sites() > m.Spec.Limits.ExactFit {
		return true
	}
	nll, err := m.Measure(context.Background())
	return err != nil || math.Abs(nll-m.NLL) <= slack+slackPerRow*float64(len(m.Set.Y))
}

func loadOptions(s modelfile.Settings) Options {
	o := Options{Restarts: s.Restarts, Shard: restarts.Shard{Index: s.Shard[0], Count: s.Shard[1]}}
	o.Method, _ = optim.MethodNamed(s.Method) // one of the user's own leaves only its name
	o.Method.Name = s.Method
	return o
}

func saveHistory(saved *modelfile.Record, r History) {
	saved.Auto, saved.Copies, saved.Interrupted = r.Auto, r.Copies, r.Interrupted
	saved.Evaluations, saved.AtLower, saved.AtUpper = r.Evaluations, r.AtLower, r.AtUpper
	saved.Chosen = r.Chosen
	for _, s := range r.Steps {
		saved.Steps = append(saved.Steps, modelfile.Step{Move: s.Move, Detail: s.Description, Gain: s.Gain})
	}
	for _, search := range r.Searches {
		starts := make([]modelfile.Start, len(search.Starts))
		for i, s := range search.Starts {
			starts[i] = modelfile.Start{
				Index: s.Index, Optimum: s.Optimum, Params: s.Params, Stop: string(s.Stop), Error: s.Error,
				Values: s.Cost.Values, Gradients: s.Cost.Gradients, Hessians: s.Cost.Hessians,
			}
			if s.Optimum >= 0 {
				starts[i].NLL = s.NLL
			}
			for _, p := range s.Trace {
				starts[i].Trace = append(starts[i].Trace, [2]float64{float64(p.Values), p.NLL})
			}
		}
		saved.Searches = append(saved.Searches, modelfile.Search{Kernel: search.Kernel, Score: search.Score, Starts: starts})
	}
}

func loadHistory(saved modelfile.Record) (History, error) {
	r := History{
		Auto: saved.Auto, Copies: saved.Copies, Interrupted: saved.Interrupted, Evaluations: saved.Evaluations, AtLower: saved.AtLower, AtUpper: saved.AtUpper,
	}
	r.Chosen = saved.Chosen
	for _, s := range saved.Steps {
		r.Steps = append(r.Steps, Step{s.Move, s.Detail, s.Gain})
	}
	for _, search := range saved.Searches {
		starts, won := make([]Start, len(search.Starts)), false
		for i, s := range search.Starts {
			won = won || s.Optimum == 0
			if s.Optimum >= len(starts) {
				return r, fmt.Errorf("start %d ends at optimum %d of at most %d", s.Index, s.Optimum, len(starts))
			}
			starts[i] = Start{
				Index: s.Index, Optimum: s.Optimum, NLL: s.NLL, Params: s.Params, Stop: optim.Stop(s.Stop), Error: s.Error,
				Cost: optim.Cost{Values: s.Values, Gradients: s.Gradients, Hessians: s.Hessians},
			}
			if s.Optimum < 0 {
				starts[i].NLL = math.Inf(1)
			}
			for _, p := range s.Trace {
				starts[i].Trace = append(starts[i].Trace, Progress{int(p[0]), p[1]})
			}
		}
		if !won {
			return r, fmt.Errorf("the search of kernel %q has no best start", search.Kernel)
		}
		r.Searches = append(r.Searches, Search{search.Kernel, search.Score, starts})
	}
	return r, nil
}
