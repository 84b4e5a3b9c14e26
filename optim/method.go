package optim

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"strings"

	"gonum.org/v1/gonum/optimize"
)

// Method is a named way to make an optimize.Method. Those hold state, so every
// search makes its own. Without New it is the one of Methods that has its Name,
// and the zero value is the first of those.
type Method struct {
	Name string
	New  func(rng *rand.Rand) optimize.Method
	// Precondition runs the method in coordinates that make the problem's Hess
	// the identity, and renews them every few steps. Hess may be approximate.
	// It has no effect on a problem without one. No step then moves a coordinate
	// by more than 3 times the size of the largest, or by 3 if they are well scaled.
	Precondition bool

	// What follows describes the method only while New is still original.
	original    func(rng *rand.Rand) optimize.Method
	builtIn     bool // its steps are in the search's units; a user's method keeps the problem's
	quasiNewton bool // unless it is preconditioned, runQuasiNewton takes its place
	projects    bool // it keeps its own steps inside the bounds, so one run is enough
}

// Methods lists the built-in methods. "bfgs" is preconditioned where the problem
// has a Hessian, and is elsewhere a limited-memory BFGS that allows for the bounds
// in each step. "bfgs-plain" is gonum's, and "adam" has a rate of 0.1. None uses
// gonum's MoreThuente line search, which never returns after an infinite value.
func Methods() []Method {
	type rng = *rand.Rand
	type method = optimize.Method
	// gonum's own threshold for the gradient, and its limits on a first trial, depend on units.
	never := math.NaN()
	const shortest, longest = 1e-300, 1e300
	// Conjugate directions need a closer line search than quasi-Newton steps.
	const cgCurvature = 0.4

	bfgs := func(rng) method { return &optimize.BFGS{Linesearcher: &optimize.Bisection{}, GradStopThreshold: never} }
	methods := []Method{
		{Name: "bfgs", New: bfgs, Precondition: true, quasiNewton: true},
		{Name: "bfgs-plain", New: bfgs},
		{Name: "lbfgs", New: func(rng) method {
			return &optimize.LBFGS{Linesearcher: &optimize.Bisection{}, GradStopThreshold: never}
		}},
		{Name: "cg", New: func(rng) method {
			return &optimize.CG{
				Linesearcher: &optimize.Bisection{CurvatureFactor: cgCurvature}, GradStopThreshold: never,
				InitialStep: &optimize.FirstOrderStepSize{MinStepSize: shortest, MaxStepSize: longest},
			}
		}},
		{Name: "gradient-descent", New: func(rng) method {
			return &optimize.GradientDescent{
				Linesearcher: &optimize.Backtracking{}, GradStopThreshold: never,
				StepSizer: &optimize.QuadraticStepSize{MinStepSize: shortest, MaxStepSize: longest},
			}
		}},
		{Name: "nelder-mead", New: func(rng) method { return &optimize.NelderMead{SimplexSize: 1} }},
		{Name: "cmaes", New: func(r rng) method { return &optimize.CmaEsChol{InitStepSize: 1, Src: r} }},
		{Name: "newton", New: func(rng) method {
			return &optimize.Newton{Linesearcher: &optimize.Backtracking{}, GradStopThreshold: never}
		}},
		{Name: "adam", New: func(rng) method { return &adam{} }, projects: true},
	}
	for i := range methods {
		methods[i].builtIn, methods[i].original = true, methods[i].New
	}
	return methods
}

// resolved finds the method that a name stands for, and makes a user's own
// method of a built-in one whose New was replaced.
func (m Method) resolved() (Method, error) {
	switch {
	case m.New == nil && m.Name == "":
		return Methods()[0], nil
	case m.New == nil:
		named, err := MethodNamed(m.Name)
		named.Precondition = named.Precondition || m.Precondition
		return named, err
	case reflect.ValueOf(m.New).Pointer() != reflect.ValueOf(m.original).Pointer():
		return Method{Name: m.Name, New: m.New, Precondition: m.Precondition}, nil
	}
	return m, nil
}

// MethodNamed finds one of Methods, whatever the case and hyphens.
func MethodNamed(name string) (Method, error) {
	plain := strings.NewReplacer("-", "", "_", "").Replace
	wanted := plain(strings.ToLower(name))
	if long, ok := map[string]string{"gd": "gradientdescent", "nm": "neldermead", "conjugategradient": "cg"}[wanted]; ok {
		wanted = long
	}
	var names []string
	for _, m := range Methods() {
		if plain(m.Name) == wanted {
			return m, nil
		}
		names = append(names, m.Name)
	}
	return Method{}, fmt.Errorf("unknown method %q: the methods are %s", name, strings.Join(names, ", "))
}
