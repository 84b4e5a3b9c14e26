package tune

import (
	"math"
	"strconv"

	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/objective"
)

// The priors are log-normal, for values with a standard deviation of 1. They
// matter only while trials are few.
const (
	typicalLength      = 0.3 // of the diagonal of the space
	typicalLevelLength = 1.5 // at which two levels have a correlation of about 0.7
	typicalNoise       = 1e-3
	noiseLogSD         = 4
	// startingNoise is where a fresh fit starts: from less, it seldom finds noise.
	startingNoise = 0.03

	// The more of the space a model must get right, the more it gains from finding
	// that some inputs hardly matter, and the vaguer its lengths and amplitude.
	optimumLogSD  = 1
	frontLogSD    = 2
	emulatorLogSD = 3
)

// modelOptions describes the models that guide the search.
func (s *Study) modelOptions() gp.Options {
	if len(s.goals.objectives) > 1 {
		return s.optionsWith(frontLogSD)
	}
	return s.optionsWith(optimumLogSD)
}

// optionsWith describes a Matérn 5/2 process over the coordinates.
func (s *Study) optionsWith(logSD float64) gp.Options {
	axes := s.space.axes
	o := gp.Options{
		Kernel: s.space.kernel(), Levels: map[string][]string{}, KeepCopies: true, Exact: true, PlugIn: true, Seed: s.opts.Seed, Workers: s.opts.Workers,
		Priors: map[string]objective.Prior{
			"length":  {Median: typicalLength * math.Sqrt(float64(len(axes))), LogSD: logSD},
			"sigma_f": {Median: 1, LogSD: logSD},
			"noise":   {Median: typicalNoise, LogSD: noiseLogSD},
		},
	}
	for k := range axes {
		name := inputName(k)
		o.Names = append(o.Names, name)
		if axes[k].categorical() {
			o.Levels[name] = axes[k].allLevels()
			o.Priors["length."+name] = objective.Prior{Median: typicalLevelLength, LogSD: 1}
		}
	}
	return o
}

// inputName is what models call axis k. A user's name might read as part of a
// hyperparameter's.
func inputName(k int) string { return "u" + strconv.Itoa(k) }

// kernel is Matérn 5/2. Where numbers meet levels, a second term in the numbers alone
// carries what is learnt at one level over to the others. With one term, the few
// numbers that interact with a level would make the levels look unrelated, and each
// would have to be searched from nothing.
func (s *space) kernel() kernel.Kernel {
	var numeric []string
	for k := range s.axes {
		if s.axes[k].ordered() {
			numeric = append(numeric, inputName(k))
		}
	}
	if len(numeric) == 0 || !s.hasLevels() {
		return kernel.Matern52()
	}
	return kernel.Sum(kernel.Matern52(), kernel.Matern52(numeric...))
}

// signal is the standard deviation of a process with such a kernel.
func signal(p gp.Params) float64 {
	return p["sigma_f"] + math.Hypot(p["k1.sigma_f"], p["k2.sigma_f"]) // absent names are zero
}
