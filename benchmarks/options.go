package benchmarks

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/kernfit/kernfit/optim"
	"github.com/kernfit/kernfit/restarts"
)

// The defaults of Options.
const (
	DefaultStarts    = 16
	DefaultTolerance = 0.01
)

// Options adjust a comparison. The zero value of each field is its default.
type Options struct {
	// Methods need distinct names. The default is optim.Methods.
	Methods []optim.Method
	// Starts is the number for each method on each problem, and Shard runs a share of them.
	Starts int
	Shard  restarts.Shard
	Seed   uint64
	// Budget limits the values that one start may take. The default is that of
	// optim.Options.MaxEvaluations.
	Budget int
	// BudgetOnly turns off the stopping rule: a start ends at its budget, or when
	// the method itself gives up.
	BudgetOnly bool
	// Tolerance is how far above the best value a hit may be. The stopping rule
	// is that of optim.Options, at a hundredth of it. The default is 0.01. For a
	// problem that is not well scaled, it is a thousandth of the median start's
	// height above the best value if that is less, with optim's default rule.
	Tolerance float64
	// Traces are the searches of outside optimisers, which are judged like the others.
	Traces []Trace
	// Workers, if positive, lowers each problem's own limit.
	Workers int
	// Progress is told, one call at a time, how many starts have ended, and of how many.
	Progress func(done, planned int)

	toleranceGiven bool
}

const (
	// stopShare makes the stopping rule's tolerance from that of a hit.
	stopShare = 0.01
	// heightShare keeps a hit from being a matter of course where values are small.
	heightShare = 1e-3
)

// complete checks a comparison, and fills in the defaults.
func (o *Options) complete(problems []Problem) error {
	switch {
	case !(o.Tolerance >= 0) || math.IsInf(o.Tolerance, 1):
		return fmt.Errorf("the tolerance must be a positive number, not %v", o.Tolerance)
	case o.Budget < 0 || o.Workers < 0:
		return errors.New("the budget and the number of workers cannot be negative")
	case o.Starts < 0 || o.Starts > restarts.MaxCount:
		return fmt.Errorf("%d starts: the number must be from 1 to %d", o.Starts, restarts.MaxCount)
	}
	o.toleranceGiven = o.Tolerance > 0
	o.Starts, o.Tolerance = cmp.Or(o.Starts, DefaultStarts), cmp.Or(o.Tolerance, DefaultTolerance)
	o.Methods = slices.Clone(o.Methods)
	if len(o.Methods) == 0 {
		o.Methods = optim.Methods()
	}
	seen := map[string]bool{"": true}
	for _, m := range o.Methods {
		if seen[m.Name] {
			return fmt.Errorf("method %q needs a name of its own", m.Name)
		}
		if _, err := optim.MethodNamed(m.Name); err != nil && m.New == nil {
			return fmt.Errorf("a method needs a New, or a built-in name: %w", err)
		}
		seen[m.Name] = true
	}
	return checkProblems(problems)
}

// absolute reports whether Tolerance is known to suit a problem's units.
func (o Options) absolute(p Problem) bool { return o.toleranceGiven || p.WellScaled }

func (o Options) runOptions(p Problem, method optim.Method) restarts.Options {
	search := optim.Options{
		Method: method, Lower: p.Lower, Upper: p.Upper, WellScaled: p.WellScaled,
		MaxEvaluations: o.Budget, BudgetOnly: o.BudgetOnly,
	}
	if o.absolute(p) {
		search.Tolerance = stopShare * o.Tolerance
	}
	return restarts.Options{
		Search: search, Count: o.Starts, Shard: o.Shard, Seed: o.Seed,
		Workers: max(1, min(p.Workers, cmp.Or(o.Workers, p.Workers))),
	}
}
