// Package gradcheck checks the gradient of any [optimize.Problem] against finite
// differences of its function.
//
// [Check] extrapolates central differences, chooses their step for each parameter,
// and estimates their error from the truncation that it sees and the rounding noise
// that it measures. A derivative fails only if it is off by far more than that error
// and its own noise. Where the function cannot tell, because it is ill-conditioned,
// has a kink or is not finite nearby, the verdict is [Inconclusive].
//
// In a test, one line is enough:
//
//	gradcheck.Assert(t, problem, x, gradcheck.Options{})
package gradcheck

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/optimize"
)

const (
	defaultTolerance = 1e-4
	// failMargin is how many times its error a mismatch must be to count as a fault.
	failMargin = 5
)

// Options adjust a check. The zero value is the default.
type Options struct {
	// Names label the parameters. The default is x[0], x[1], and so on.
	Names []string
	// Tolerance is the relative error that a derivative may have. The default is 1e-4.
	// A derivative that is all but zero, as at an optimum, passes if it is not measurably
	// wrong and its error is negligible: by default, under a millionth of the slopes
	// around x, or under 1e-8 where the function and the coordinate are of order one.
	Tolerance float64
}

// Check compares p.Grad at x with finite differences of p.Func. It returns an error
// only for invalid arguments, or if p.Status asks it to stop.
//
// A correct derivative of a well-scaled function costs about 10 calls of Func, and a
// wrong one about 20, with 8 of Grad. A badly scaled one can cost 70. Calls are made
// one at a time, on copies of x, mostly within a tenth of each coordinate's size;
// they go further where the function barely changes. Outside its domain, Func should
// return +Inf or NaN.
func Check(p optimize.Problem, x []float64, opts Options) (Report, error) {
	if err := validate(p, x, opts); err != nil {
		return Report{}, fmt.Errorf("gradcheck: %w", err)
	}
	c := checker{problem: p, x: x, tolerance: cmp.Or(opts.Tolerance, defaultTolerance)}
	c.f = p.Func(slices.Clone(x))
	c.grad = c.gradient(x)
	if finite(c.f) {
		c.measureNoise()
	}

	report := Report{Value: c.f, Parameters: make([]Parameter, len(x))}
	for i := range x {
		if err := interrupted(p); err != nil {
			return Report{}, fmt.Errorf("gradcheck: %w", err)
		}
		report.Parameters[i] = c.judge(i)
		report.Parameters[i].Name = fmt.Sprintf("x[%d]", i)
		if len(opts.Names) > 0 {
			report.Parameters[i].Name = opts.Names[i]
		}
	}
	report.Verdict = overall(report.Parameters)
	return report, nil
}

// TestingT is the part of [testing.TB] that [Assert] needs.
type TestingT interface {
	Helper()
	Error(args ...any)
}

// Assert fails the test, with the report, unless every parameter passes [Check].
// An inconclusive check does not pass. It returns whether the check passed.
func Assert(t TestingT, p optimize.Problem, x []float64, opts Options) bool {
	t.Helper()
	report, err := Check(p, x, opts)
	switch {
	case err != nil:
		t.Error(err)
	case report.Verdict != Pass:
		t.Error(report)
	}
	return report.Verdict == Pass
}

func validate(p optimize.Problem, x []float64, opts Options) error {
	switch {
	case p.Func == nil || p.Grad == nil:
		return errors.New("the problem needs both Func and Grad")
	case len(opts.Names) > 0 && len(opts.Names) != len(x):
		return fmt.Errorf("%d names for %d parameters", len(opts.Names), len(x))
	case !finite(opts.Tolerance) || opts.Tolerance < 0 || opts.Tolerance >= 1:
		return fmt.Errorf("the tolerance is %g; it must lie between 0 and 1", opts.Tolerance)
	}
	for i, v := range x {
		if !finite(v) {
			return fmt.Errorf("x[%d] is %g; it must be finite", i, v)
		}
	}
	return nil
}

func interrupted(p optimize.Problem) error {
	if p.Status == nil {
		return nil
	}
	status, err := p.Status()
	if err == nil && status != optimize.NotTerminated {
		err = fmt.Errorf("the problem stopped with status %v", status)
	}
	return err
}

// checker holds what the checks of all parameters share.
type checker struct {
	problem    optimize.Problem
	tolerance  float64
	x          []float64
	f          float64   // at x
	grad       []float64 // at x
	noise      float64   // standard deviation of the rounding error of f near x
	noiseKnown bool      // if not, noise is only a lower bound, and nothing can fail
}

func (c *checker) gradient(x []float64) []float64 {
	grad := make([]float64, len(x))
	c.problem.Grad(grad, slices.Clone(x))
	return grad
}

// moved returns a copy of x with coordinate i set to v.
func (c *checker) moved(i int, v float64) []float64 {
	x := slices.Clone(c.x)
	x[i] = v
	return x
}

// judge checks the derivative in coordinate i.
func (c *checker) judge(i int) Parameter {
	p := Parameter{Analytic: c.grad[i], Numeric: math.NaN(), Error: math.Inf(1)}
	if !finite(c.f) {
		p.Reason = "the function is not finite at x"
		return p
	}
	s := newSweep(c, i)
	e := s.search()
	if !e.finite() {
		p.Reason = "the function is not finite beside x"
		return p
	}
	p.Numeric, p.Error = e.slope, e.errorBound()

	gap := math.Abs(p.Analytic - p.Numeric)
	if math.IsNaN(gap) {
		gap = math.Inf(1)
	}
	beyond := func(uncertainty float64) bool {
		return gap > c.tolerance*math.Abs(e.slope) && gap > failMargin*uncertainty
	}
	if c.noiseKnown && e.settled() && beyond(p.Error) && !s.ambiguous(e, gap) {
		// Before blaming the gradient, see how rough it and the function are
		// on the scale of the steps that were used.
		fNoise, gradNoise := c.roughness(i, e.step)
		p.Error = max(p.Error, e.truncation+e.gain*fNoise)
		if beyond(p.Error + sigmas*gradNoise) {
			p.Verdict, p.Reason = Fail, mismatch(p)
			return p
		}
	}
	switch {
	case max(gap, p.Error) <= c.tolerance*s.magnitude(e):
		p.Verdict = Pass
	case !c.noiseKnown:
		p.Reason = "the function is not finite at points close to x, so its noise is unknown"
	case s.kinked(e):
		p.Reason = "the function has a kink or a jump at x"
	case gap > p.Error:
		p.Reason = "rounding noise or a jump could explain the difference"
	default:
		p.Reason = "they agree, but the function is too noisy to confirm it to the tolerance"
	}
	return p
}

func finite(v float64) bool {
	return !math.IsNaN(v) && !math.IsInf(v, 0)
}
