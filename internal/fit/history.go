package fit

import (
	"math"

	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/optim"
	"github.com/kernfit/kernfit/restarts"
)

// History tells how a model's parameters were found. It changes no prediction.
type History struct {
	// Searches holds the search of each kernel that was tried, the best first.
	// A model from given parameters has none.
	Searches []Search
	// Auto is whether the kernel was chosen by kernel.Auto.
	Auto bool
	// Evaluations counts every value of the likelihood that the fit took.
	Evaluations int
	// Interrupted is whether the context ended the fit.
	Interrupted bool
	// AtLower and AtUpper name the parameters that ended on a bound.
	AtLower, AtUpper []string
	// Chosen is whether the model was chosen from the data, and Steps lists what that brought in.
	Chosen bool
	Steps  []Step
	// Copies is the number of rows left out as copies of others.
	Copies int
}

// Step is a move that the choice of a model took.
type Step struct {
	// Move names its kind, such as "season". Description says in plain words what it brought in.
	Move, Description string
	// Gain is the fall of the negative log likelihood, on the rows where moves were
	// tried. It is zero if the target's values showed the move outright, and negative
	// for a kernel that fits less well but is safer away from the rows.
	Gain float64
}

// Search is the starts that were run for one kernel.
type Search struct {
	Kernel string
	// Score ranks the kernels: the best start's NLL, plus 1 for each free
	// parameter (half of Akaike's criterion).
	Score  float64
	Starts []Start
}

// Start is where one search ended, why, and at what cost.
type Start struct {
	Index int
	// Optimum numbers the distinct optima, from 0 for the best. If the start
	// failed it is −1, NLL is +Inf, and Error says why.
	Optimum int
	// NLL includes any priors' penalty. From a subset of terms, it compares only
	// with those of other starts and kernels.
	NLL    float64
	Params model.Params
	Stop   optim.Stop
	Error  string
	Cost   optim.Cost
	Trace  []Progress
}

// Progress is the best NLL of a start after so many values.
type Progress struct {
	Values int
	NLL    float64
}

// Optimum is a place where starts ended.
type Optimum struct {
	Best  Start
	Count int // of the starts that reached it
}

// Optima lists the distinct optima, best first.
func (s Search) Optima() []Optimum {
	var optima []Optimum
	for _, start := range s.Starts {
		for len(optima) <= start.Optimum {
			optima = append(optima, Optimum{Best: Start{NLL: math.Inf(1)}})
		}
		if start.Optimum >= 0 {
			o := &optima[start.Optimum]
			o.Count++
			if start.NLL < o.Best.NLL {
				o.Best = start
			}
		}
	}
	return optima
}

// describe lists the starts of a run in the data's units.
func describe(space *Space, run restarts.Result) []Start {
	starts := make([]Start, len(run.Starts))
	for i, s := range run.Starts {
		starts[i] = Start{Index: s.Index, NLL: space.NLL(s.F), Stop: s.Stop, Cost: s.Cost}
		if s.Err != nil {
			starts[i].Error = s.Err.Error()
		}
		if !math.IsInf(s.F, 1) {
			starts[i].Params = space.Params(s.X)
		}
		for _, step := range s.Trace {
			starts[i].Trace = append(starts[i].Trace, Progress{step.Values, space.NLL(step.F)})
		}
	}
	number(starts, run.Optima)
	return starts
}

// number tells each start its optimum.
func number(starts []Start, optima []restarts.Optimum) {
	rank := map[int]int{}
	for at, o := range optima {
		for _, index := range o.Starts {
			rank[index] = at + 1
		}
	}
	for i := range starts {
		starts[i].Optimum = rank[starts[i].Index] - 1
	}
}
