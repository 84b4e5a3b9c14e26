package tune

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"
)

// Trial is a point and what it gave. In JSON, null stands for NaN.
type Trial struct {
	X []float64
	// Value is that of the first objective, or NaN if the trial failed.
	Value float64
	// Outputs has a value for each of Options.Outputs. If Partial, NaN stands for
	// those that were not measured.
	Outputs []float64
	Partial bool
	// Means estimates the Outputs without their noise. Only the trials that a noisy
	// study recommends have them.
	Means []float64
	// Feasible is whether the trial could be recommended: it has every output, lies
	// within the ranges and meets every constraint, by its Means if it has them.
	Feasible bool
}

func (t Trial) clone() Trial {
	t.X, t.Outputs = slices.Clone(t.X), slices.Clone(t.Outputs)
	return t
}

// trial is a Trial as models see it.
type trial struct {
	Trial
	u      []float64
	scores []float64 // of each output
	sds    []float64 // of the scores, once they are estimates
	y      float64   // the score that is being modelled; at first, the first objective's
	key    string
	inside bool // whether the space contains it
	asked  bool // whether it is pending because the study proposed it
}

// eligible reports whether only its values could keep a successful trial from being recommended.
func (t trial) eligible() bool { return t.inside && !t.Partial }

// key identifies a point.
func key(x []float64) string {
	b := make([]byte, 0, 8*len(x))
	for _, v := range x {
		if math.IsNaN(v) {
			v = math.NaN() // there are many
		}
		b = binary.LittleEndian.AppendUint64(b, math.Float64bits(v+0))
	}
	return string(b)
}

// scoring returns the trials that have output j, with that as their y, in its order.
func scoring(j int, trials []trial) []trial {
	trials = where(trials, func(t trial) bool { return !math.IsNaN(t.scores[j]) })
	for i := range trials {
		trials[i].y = trials[i].scores[j]
	}
	slices.SortFunc(trials, byScore)
	return trials
}

func isFeasible(t trial) bool { return t.Feasible }

// varies reports whether ascending trials are enough to model, and differ in y.
func varies(trials []trial) bool {
	return len(trials) >= leastResults && trials[0].y < trials[len(trials)-1].y
}

func byScore(a, b trial) int {
	if order := cmp.Compare(a.y, b.y); order != 0 {
		return order
	}
	return cmp.Or(slices.Compare(a.X, b.X), slices.Compare(a.scores, b.scores))
}

func columns(trials []trial) (us [][]float64, ys []float64) {
	for _, t := range trials {
		us, ys = append(us, t.u), append(ys, t.y)
	}
	return us, ys
}

// thin keeps n of the trials: the first third of n, and a spread of the others.
func thin(trials []trial, n int) []trial {
	if len(trials) <= n {
		return trials
	}
	return slices.Concat(trials[:n/3], spread(trials[n/3:], n-n/3))
}

// modelledPending returns the pending trials that a model allows for: a spread of those
// from elsewhere, and all that were asked for, lest a batch bunch up.
func modelledPending(pending []trial) []trial {
	asked := func(t trial) bool { return t.asked }
	return append(where(pending, asked), spread(where(pending, not(asked)), modelRows)...)
}

// uninformative returns the points at which no further trial would teach anything:
// first the modelled pending trials, and then some that failed.
func uninformative(pending, failed []trial) [][]float64 {
	us, _ := columns(slices.Concat(modelledPending(pending), thin(failed, modelRows/2)))
	return us
}
