package main

import (
	"runtime"
	"runtime/debug"

	"github.com/kernfit/kernfit/benchmarks"
	"github.com/kernfit/kernfit/optim"
)

type comparisonJSON struct {
	Methods     []methodScoreJSON `json:"methods"`
	Seed        uint64            `json:"seed"`
	Restarts    int               `json:"restarts"`
	Budget      int               `json:"budget,omitempty"`
	Tolerance   float64           `json:"tolerance"`
	Interrupted bool              `json:"interrupted,omitempty"`
	Versions    map[string]string `json:"versions"`
	Problems    []standingsJSON   `json:"problems"`
}

type standingsJSON struct {
	Name    string            `json:"name"`
	Best    jsonFloat         `json:"best_nll"`
	Target  jsonFloat         `json:"target"`
	Methods []methodScoreJSON `json:"methods"`
}

type callsJSON struct {
	Values    int `json:"evaluations"`
	Gradients int `json:"gradients"`
	Hessians  int `json:"hessians"`
}

type methodScoreJSON struct {
	Name            string       `json:"name"`
	Skipped         string       `json:"skipped,omitempty"`
	Best            jsonFloat    `json:"best_nll"`
	Searches        int          `json:"searches"`
	HitRate         jsonFloat    `json:"hit_rate"`
	HitRateInterval [2]jsonFloat `json:"hit_rate_interval"`
	callsJSON
	Seconds            float64            `json:"seconds"`
	CallsToHit         jsonFloat          `json:"calls_to_hit"`
	CallsToHitInterval [2]jsonFloat       `json:"calls_to_hit_interval"`
	Stops              map[optim.Stop]int `json:"stops"`
	Starts             []tracedStartJSON  `json:"starts,omitempty"`
}

type tracedStartJSON struct {
	Index int        `json:"index"`
	NLL   jsonFloat  `json:"nll"`
	Stop  optim.Stop `json:"stop"`
	Error string     `json:"error,omitempty"`
	callsJSON
	Seconds float64         `json:"seconds"`
	Trace   []traceStepJSON `json:"trace"`
}

type traceStepJSON struct {
	callsJSON
	NLL jsonFloat `json:"nll"`
}

func describeComparison(r benchmarks.Result, interrupted bool) comparisonJSON {
	o := r.Options
	out := comparisonJSON{Seed: o.Seed, Restarts: o.Starts, Budget: o.Budget, Tolerance: o.Tolerance, Interrupted: interrupted, Versions: versions()}
	for _, s := range r.Overall() {
		out.Methods = append(out.Methods, describeMethod(benchmarks.Outcome{Summary: s}))
	}
	for _, p := range r.Problems {
		standings := standingsJSON{Name: p.Name, Best: jsonFloat(p.Best), Target: jsonFloat(p.Target)}
		for _, outcome := range p.Methods {
			standings.Methods = append(standings.Methods, describeMethod(outcome))
		}
		out.Problems = append(out.Problems, standings)
	}
	return out
}

func describeMethod(o benchmarks.Outcome) methodScoreJSON {
	interval := func(e benchmarks.Estimate) [2]jsonFloat { return [2]jsonFloat{jsonFloat(e.Low), jsonFloat(e.High)} }
	message := func(err error) string {
		if err == nil {
			return ""
		}
		return err.Error()
	}
	score := methodScoreJSON{
		Name: o.Method, Skipped: message(o.Skipped), Best: jsonFloat(o.Best), Searches: o.Searches, Stops: o.Stops,
		HitRate: jsonFloat(o.HitRate.Value), HitRateInterval: interval(o.HitRate),
		callsJSON: callsJSON(o.Cost), Seconds: o.Time.Seconds(),
		CallsToHit: jsonFloat(o.CallsToHit.Value), CallsToHitInterval: interval(o.CallsToHit),
	}
	for _, s := range o.Starts {
		trace := make([]traceStepJSON, len(s.Trace))
		for i, step := range s.Trace {
			trace[i] = traceStepJSON{callsJSON(step.Cost), jsonFloat(step.F)}
		}
		score.Starts = append(score.Starts, tracedStartJSON{s.Index, jsonFloat(s.F), s.Stop, message(s.Err), callsJSON(s.Cost), s.Time.Seconds(), trace})
	}
	return score
}

// versions names what a comparison's figures depend on.
func versions() map[string]string {
	all := map[string]string{"kernfit": buildVersion(), "go": runtime.Version(), "platform": runtime.GOOS + "/" + runtime.GOARCH}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range info.Deps {
			if module.Path == "gonum.org/v1/gonum" {
				all["gonum"] = module.Version
			}
		}
	}
	return all
}
