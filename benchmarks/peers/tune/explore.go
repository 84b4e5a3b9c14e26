package main

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/internal/arith"
	"github.com/kernfit/kernfit/tune"
)

// An emulator starts from so many random runs for each input, and gains half as many again.
const runsPerInput = 8

// simulators are the usual test functions of computer experiments.
func simulators() []problem {
	return []problem{
		{name: "piston", params: box(30, 60, 0.005, 0.02, 0.002, 0.01, 1000, 5000, 90_000, 110_000, 290, 296, 340, 360), f: func(x []float64) float64 {
			mass, area, volume, spring, pressure, ambient, gas := x[0], x[1], x[2], x[3], x[4], x[5], x[6]
			force, energy := pressure*area+19.62*mass-spring*volume/area, pressure*volume*ambient/gas
			v := area / (2 * spring) * (math.Sqrt(force*force+4*spring*energy) - force)
			return 2 * math.Pi * math.Sqrt(mass/(spring+area*area*energy/(v*v)))
		}},
		{name: "borehole", params: box(0.05, 0.15, 100, 50_000, 63_070, 115_600, 990, 1110, 63.1, 116, 700, 820, 1120, 1680, 9855, 12_045), f: func(x []float64) float64 {
			ratio := math.Log(x[1] / x[0])
			return 2 * math.Pi * x[2] * (x[3] - x[5]) / (ratio * (1 + 2*x[6]*x[2]/(ratio*x[0]*x[0]*x[7]) + x[2]/x[4]))
		}},
		{name: "friedman", params: cube(5), f: func(x []float64) float64 {
			return 10*math.Sin(math.Pi*x[0]*x[1]) + 20*arith.Square(x[2]-0.5) + 10*x[3] + 5*x[4]
		}},
		{name: "circuit", params: box(50, 150, 25, 70, 0.5, 3, 1.2, 2.5, 0.25, 1.2, 50, 300), f: func(x []float64) float64 {
			base, gain := 12*x[1]/(x[0]+x[1]), x[5]*(x[4]+9)
			return ((base+0.74)*gain + 11.35*x[2] + 0.74*x[2]*gain/x[3]) / (gain + x[2])
		}},
		{name: "wing", params: box(150, 200, 220, 300, 6, 10, -10, 10, 16, 45, 0.5, 1, 0.08, 0.18, 2.5, 6, 1700, 2500, 0.025, 0.08), f: func(x []float64) float64 {
			sweep := math.Cos(x[3] * math.Pi / 180)
			return 0.036*math.Pow(x[0], 0.758)*math.Pow(x[1], 0.0035)*math.Pow(x[2]/arith.Square(sweep), 0.6)*math.Pow(x[4], 0.006)*
				math.Pow(x[5], 0.04)*math.Pow(100*x[6]/sweep, -0.3)*math.Pow(x[7]*x[8], 0.49) + x[0]*x[9]
		}},
		{name: "ishigami", params: box(-math.Pi, math.Pi, -math.Pi, math.Pi, -math.Pi, math.Pi), f: func(x []float64) float64 {
			return math.Sin(x[0])*(1+0.1*math.Pow(x[2], 4)) + 7*arith.Square(math.Sin(x[1]))
		}},
	}
}

// An emulator is a default fit to runs of a simulator.
type emulator struct {
	*gp.Model
	simulator problem
	runs      [][]float64
}

func (p problem) draw(n int, rng *rand.Rand) [][]float64 {
	points := make([][]float64, n)
	for i := range points {
		for _, q := range p.params {
			points[i] = append(points[i], q.Low+(q.High-q.Low)*rng.Float64())
		}
	}
	return points
}

func (p problem) table(points [][]float64) (x *mat.Dense, y []float64) {
	for _, point := range points {
		y = append(y, p.f(point))
	}
	return mat.NewDense(len(points), len(p.params), slices.Concat(points...)), y
}

func (p problem) emulate(runs [][]float64) (emulator, error) {
	x, y := p.table(runs)
	model, err := gp.Fit(context.Background(), x, y, gp.Options{})
	return emulator{model, p, runs}, err
}

func (e emulator) errorAt(points [][]float64) (float64, error) {
	x, y := e.simulator.table(points)
	means, err := e.Mean(x)
	if err != nil {
		return 0, err
	}
	return floats.Distance(means, y, 2), nil
}

// A planner chooses n more runs.
type planner func(e emulator, n int, rng *rand.Rand) ([][]float64, error)

func randomRuns(e emulator, n int, rng *rand.Rand) ([][]float64, error) {
	return e.simulator.draw(n, rng), nil
}

// largestSD takes the least certain of many random points, given those before it.
func largestSD(e emulator, n int, rng *rand.Rand) (runs [][]float64, err error) {
	const candidates = 2000
	points, model := e.simulator.draw(candidates, rng), e.Model
	x, _ := e.simulator.table(points)
	for range n {
		p, err := model.Predict(x)
		if err != nil {
			return nil, err
		}
		i := floats.MaxIdx(p.SD)
		runs = append(runs, points[i])
		model, err = model.Add(x.RowView(i).T(), p.Mean[i:i+1], nil)
		if err != nil {
			return nil, err
		}
	}
	return runs, nil
}

func explore(e emulator, n int, rng *rand.Rand) ([][]float64, error) {
	study, err := tune.NewStudy(e.simulator.params, tune.Options{Seed: rng.Uint64()})
	if err != nil {
		return nil, err
	}
	for _, x := range e.runs {
		if err := study.Tell(x, e.simulator.f(x)); err != nil {
			return nil, err
		}
	}
	return study.Explore(context.Background(), n)
}

// measureExploring prints rows as measure does. Regret is the emulator's error
// after the new runs, as a share of its error before.
func measureExploring(p problem, seed uint64) error {
	const testPoints = 2000
	rng, first := rand.New(rand.NewPCG(seed, 1)), runsPerInput*len(p.params)
	tests := p.draw(testPoints, rng)
	before, err := p.emulate(p.draw(first, rng))
	if err != nil {
		return err
	}
	unit, err := before.errorAt(tests)
	if err != nil {
		return err
	}
	for _, way := range []struct {
		name string
		plan planner
	}{{"explore", explore}, {"largest sd", largestSD}, {"random", randomRuns}} {
		began := cpuSeconds()
		runs, err := way.plan(before, first/2, rng)
		if err != nil {
			return err
		}
		seconds := cpuSeconds() - began
		after, err := p.emulate(slices.Concat(before.runs, runs))
		if err != nil {
			return err
		}
		left, err := after.errorAt(tests)
		if err != nil {
			return err
		}
		fmt.Printf("%s,%s,%d+%d,%d,%g,%[6]g,%g\n", way.name, p.name, first, len(runs), seed, left/unit, seconds)
	}
	return nil
}
