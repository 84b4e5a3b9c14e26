// Package experts fits a mixture of Gaussian processes: one expert to each part
// of the rows, and a gate π that weighs them at each new point.
//
//	mean     = Σ πₖ·μₖ
//	variance = Σ πₖ·(sₖ² + (μₖ − mean)²)
//
// Use it where regions differ in smoothness or noise. The zero Options choose the number of experts, their
// regions and the gate's sharpness from the data, deterministically.
//
//	mixture, err := experts.Fit(ctx, x, y, experts.Options{})
//	pred, err := mixture.Predict(xNew)
//
// A Mixture never changes, and is safe for concurrent use.
package experts

import (
	"errors"
	"fmt"

	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/restarts"
)

// Gate is a scheme for splitting the rows and weighing the experts.
type Gate string

// The gates. The zero value is TreeGate.
const (
	// TreeGate splits along the inputs that matter, one at a time, and weighs the
	// two sides of each split by a softmax. It does not depend on units.
	TreeGate Gate = "tree"
	// CentroidGate is Tresp's plain scheme: equal runs of the rows, sorted by the
	// first input, and the softmax of −‖x − centre‖² in the data's units.
	CentroidGate Gate = "centroid"
)

// Auto is the Count that leaves the number of experts to the data.
const Auto = 0

// Options describe a mixture. The zero value is the right one for real data.
type Options struct {
	// GP describes every expert and its search. Progress counts fits, not starts.
	GP gp.Options
	// Count is the number of experts, from 1 to the number of rows, or Auto.
	Count int
	Gate  Gate
}

func (o Options) check() error {
	switch {
	case o.Gate != TreeGate && o.Gate != CentroidGate:
		return fmt.Errorf("unknown gate %q: the gates are %s and %s", o.Gate, TreeGate, CentroidGate)
	case !model.SpecOf(o.GP).IsGaussian() || o.GP.Censored != nil:
		return errors.New("experts find their boundaries from Gaussian errors, so they do not go with another family, varying noise, a range or a censored target")
	case o.Count < 0:
		return errCount(o.Count)
	case o.GP.Shard != restarts.Shard{}:
		return errors.New("a mixture cannot be fitted in shards: each shard would split the rows its own way, so they could not be merged")
	case o.Gate == CentroidGate && o.Count == Auto:
		return errors.New("the centroid gate needs a given number of experts: only the default gate can choose it")
	case o.Gate == CentroidGate && (len(o.GP.Levels) > 0 || len(o.GP.AllGroups()) > 0):
		return errors.New("the centroid gate measures distance in the data's units, which categorical inputs lack: use the default gate")
	}
	return nil
}

func errCount(count int) error {
	return fmt.Errorf("%d experts: there must be at least 1", count)
}
