package benchmarks

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/kernfit/kernfit/internal/nullable"
	"github.com/kernfit/kernfit/optim"
	"github.com/kernfit/kernfit/restarts"
)

type resultJSON struct {
	Methods    []methodJSON  `json:"methods"`
	Seed       uint64        `json:"seed"`
	Restarts   int           `json:"restarts"`
	Budget     int           `json:"budget,omitempty"`
	BudgetOnly bool          `json:"budget_only,omitempty"`
	Tolerance  float64       `json:"tolerance"`
	Problems   []problemJSON `json:"problems"`
}

// MarshalJSON gives the fields that the manual lists for a comparison. A figure that
// is infinite or undefined is null.
func (r Result) MarshalJSON() ([]byte, error) {
	o := r.Options
	return json.Marshal(resultJSON{
		convert(r.Overall(), summaryToJSON), o.Seed, o.Starts, o.Budget, o.BudgetOnly, o.Tolerance, convert(r.Problems, standingsToJSON),
	})
}

// UnmarshalJSON reads what MarshalJSON writes. The JSON holds no points, so each X
// is nil, and the methods are named in Problems alone, not in Options.
func (r *Result) UnmarshalJSON(text []byte) error {
	var in resultJSON
	if err := json.Unmarshal(text, &in); err != nil {
		return err
	}
	r.Options = Options{Seed: in.Seed, Starts: in.Restarts, Budget: in.Budget, BudgetOnly: in.BudgetOnly, Tolerance: in.Tolerance}
	r.Problems = convert(in.Problems, problemJSON.standings)
	for _, p := range r.Problems {
		ran := slices.DeleteFunc(slices.Clone(p.Methods), func(o Outcome) bool { return o.Skipped != nil })
		if slices.ContainsFunc(ran, func(o Outcome) bool { return len(o.Starts) != len(ran[0].Starts) }) {
			return fmt.Errorf("the methods on problem %q have different numbers of starts", p.Name)
		}
	}
	return nil
}

type problemJSON struct {
	Name    string       `json:"name"`
	Best    number       `json:"best_nll"`
	Target  number       `json:"target"`
	Methods []methodJSON `json:"methods"`
}

func standingsToJSON(s Standings) problemJSON {
	return problemJSON{s.Name, number(s.Best), number(s.Target), convert(s.Methods, outcomeToJSON)}
}

func (p problemJSON) standings() Standings {
	s := Standings{p.Name, valueOf(p.Best), valueOf(p.Target), convert(p.Methods, methodJSON.outcome)}
	s.summarise()
	return s
}

type methodJSON struct {
	Name            string    `json:"name"`
	Skipped         string    `json:"skipped,omitempty"`
	Best            number    `json:"best_nll"`
	Searches        int       `json:"searches"`
	HitRate         number    `json:"hit_rate"`
	HitRateInterval [2]number `json:"hit_rate_interval"`
	callsJSON
	Seconds            float64            `json:"seconds"`
	CallsToHit         number             `json:"calls_to_hit"`
	CallsToHitInterval [2]number          `json:"calls_to_hit_interval"`
	Stops              map[optim.Stop]int `json:"stops"`
	Starts             []startJSON        `json:"starts,omitempty"`
}

func summaryToJSON(s Summary) methodJSON { return outcomeToJSON(Outcome{Summary: s}) }

func outcomeToJSON(o Outcome) methodJSON {
	return methodJSON{
		o.Method, message(o.Skipped), number(o.Best), o.Searches, number(o.HitRate.Value), o.HitRate.interval(),
		callsJSON(o.Cost), o.Time.Seconds(), number(o.CallsToHit.Value), o.CallsToHit.interval(), o.Stops, convert(o.Starts, startToJSON),
	}
}

// outcome leaves out the summary's figures, which follow from the starts.
func (m methodJSON) outcome() Outcome {
	return Outcome{Summary{Method: m.Name}, convert(m.Starts, startJSON.start), errorOf(m.Skipped)}
}

type startJSON struct {
	Index int        `json:"index"`
	F     number     `json:"nll"`
	Stop  optim.Stop `json:"stop"`
	Error string     `json:"error,omitempty"`
	callsJSON
	Seconds float64    `json:"seconds"`
	Trace   []stepJSON `json:"trace"`
}

func startToJSON(s Start) startJSON {
	return startJSON{s.Index, number(s.F), s.Stop, message(s.Err), callsJSON(s.Cost), s.Time.Seconds(), convert(s.Trace, stepToJSON)}
}

func (s startJSON) start() Start {
	r := optim.Result{F: valueOf(s.F), Stop: s.Stop, Err: errorOf(s.Error), Cost: optim.Cost(s.callsJSON), Trace: convert(s.Trace, stepJSON.step)}
	return Start{restarts.Start{Index: s.Index, Result: r}, time.Duration(math.Round(s.Seconds * float64(time.Second)))}
}

type stepJSON struct {
	callsJSON
	F number `json:"nll"`
}

func stepToJSON(s optim.Step) stepJSON { return stepJSON{callsJSON(s.Cost), number(s.F)} }

func (s stepJSON) step() optim.Step {
	return optim.Step{Cost: optim.Cost(s.callsJSON), F: valueOf(s.F)}
}

type callsJSON struct {
	Values    int `json:"evaluations"`
	Gradients int `json:"gradients"`
	Hessians  int `json:"hessians"`
}

func (e Estimate) interval() [2]number { return [2]number{number(e.Low), number(e.High)} }

func message(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

func errorOf(message string) error {
	if message == "" {
		return nil
	}
	return errors.New(message)
}

type number = nullable.Float

// valueOf reads null as +Inf, which is the value of a search that found none.
func valueOf(v number) float64 {
	if math.IsNaN(float64(v)) {
		return math.Inf(1)
	}
	return float64(v)
}

func numbers(values []float64) []number {
	return convert(values, func(v float64) number { return number(v) })
}

func convert[From, To any](from []From, f func(From) To) []To {
	to := make([]To, len(from))
	for i, v := range from {
		to[i] = f(v)
	}
	return to
}

func finite(v float64) bool { return !math.IsNaN(v) && !math.IsInf(v, 0) }
