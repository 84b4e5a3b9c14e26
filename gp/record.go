package gp

import (
	"github.com/kernfit/kernfit/internal/fit"
	"github.com/kernfit/kernfit/internal/mirror"
	"github.com/kernfit/kernfit/optim"
)

// Inference is where a model departs from the plain formula.
type Inference struct {
	// Pooled holds the lengths of a wide table that were not fitted one by one.
	// They are one multiple of their inputs' spreads, or objective.Unused.
	Pooled Params
	// Jitter is whether objective.NoiseFloor·sigma_f² was added to the diagonal.
	Jitter bool
	// Neighbors is zero if the likelihood is exact. Terms is how many of its terms
	// were evaluated if that was not all of them, so that NLL is an estimate.
	Neighbors, Terms int
	// Block is how many rows share their neighbours, and Inducing how many carry the
	// global part. Both are zero if Options.Neighbors was given.
	Block, Inducing int
	// Reach is how many near rows a local prediction takes, or zero for the usual number.
	Reach int
}

// Inference returns that of the model.
func (m *Model) Inference() Inference { return mirror.Of[Inference](m.fitted().Inference) }

// Record tells how a model's parameters were found.
type Record struct {
	// Searches holds the search of each kernel that was tried, the best first.
	// A model from given parameters has none.
	Searches []Search
	// Auto is whether kernel.Auto chose among them.
	Auto bool
	// Evaluations counts the values of the likelihood that were taken.
	Evaluations int
	// Interrupted is whether the context ended the fit.
	Interrupted bool
	// AtLower and AtUpper name the parameters that ended on a bound.
	AtLower, AtUpper []string
	// Chosen is whether kernfit.Fit chose the model, and Steps lists what that brought in.
	Chosen bool
	Steps  []Step
	// Copies is the number of rows left out as copies of others.
	Copies int
}

// Record returns how the parameters were found.
func (m *Model) Record() Record { return mirror.Of[Record](m.fitted().History) }

// Step is a move that the choice of a model took.
type Step struct {
	// Move names its kind, such as "season". Description says in plain words what it brought in.
	Move, Description string
	// Gain is the fall of the negative log likelihood. It is zero if the target's values showed
	// the move outright, and negative for a kernel that fits less well but is safer away from the rows.
	Gain float64
}

// Search is the starts that were run for one kernel.
type Search struct {
	Kernel string
	// Score ranks the kernels: the best start's NLL, plus a charge for each free parameter.
	Score  float64
	Starts []Start
}

// Optima lists the distinct optima, best first.
func (s Search) Optima() []Optimum { return mirror.Of[[]Optimum](mirror.Of[fit.Search](s).Optima()) }

// Optimum is a place where starts ended.
type Optimum struct {
	Best  Start
	Count int // of the starts that reached it
}

// Start is where one search ended, why, and at what cost.
type Start struct {
	Index int
	// Optimum numbers the distinct optima, from 0 for the best. If the start
	// failed it is −1, NLL is +Inf, and Error says why.
	Optimum int
	// NLL includes any priors' penalty. From an approximate likelihood, it compares
	// only with those of other starts and kernels.
	NLL    float64
	Params Params
	Stop   optim.Stop
	Error  string
	Cost   optim.Cost
	Trace  []Progress
}

// Progress is the best NLL of a start after so many Values of the likelihood.
type Progress struct {
	Values int
	NLL    float64
}
