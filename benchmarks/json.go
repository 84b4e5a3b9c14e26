package benchmarks

import (
	"encoding/json"
	"math"

	"github.com/kernfit/kernfit/optim"
)

// MarshalJSON gives the fields that the manual lists for a comparison. A figure that
// is infinite or undefined is null.
func (r Result) MarshalJSON() ([]byte, error) {
	o := r.Options
	return json.Marshal(struct {
		Methods    []methodJSON  `json:"methods"`
		Seed       uint64        `json:"seed"`
		Restarts   int           `json:"restarts"`
		Budget     int           `json:"budget,omitempty"`
		BudgetOnly bool          `json:"budget_only,omitempty"`
		Tolerance  float64       `json:"tolerance"`
		Problems   []problemJSON `json:"problems"`
	}{convert(r.Overall(), summaryToJSON), o.Seed, o.Starts, o.Budget, o.BudgetOnly, o.Tolerance, convert(r.Problems, standingsToJSON)})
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

type stepJSON struct {
	callsJSON
	F number `json:"nll"`
}

func stepToJSON(s optim.Step) stepJSON { return stepJSON{callsJSON(s.Cost), number(s.F)} }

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

// number is null where JSON has no number: for NaN and the infinities.
type number float64

func (v number) MarshalJSON() ([]byte, error) {
	if !finite(float64(v)) {
		return []byte("null"), nil
	}
	return json.Marshal(float64(v))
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
