// Command tune compares package tune with Optuna's samplers at equal budgets.
// It prints one CSV row for each run, or with -summary the medians of such rows.
// The script beside it, run, does both.
package main

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
)

// An optimiser evaluates f for the problem's budget. It returns the point that it
// recommends, or nil for the best seen, and the processor seconds that it took.
type optimiser func(p problem, seed uint64, f func([]float64) []float64) ([]float64, float64, error)

// warmTrials is past the starting design of every optimiser.
const warmTrials = 12

type settings struct {
	python, sampler, names, tables string
	first, seeds                   uint64
	summary, explore               bool
}

func main() {
	var s settings
	flag.StringVar(&s.python, "optuna", "", "run Optuna with this Python, and not kernfit")
	flag.StringVar(&s.sampler, "sampler", "GPSampler", "Optuna's sampler")
	flag.StringVar(&s.names, "problems", "plain,constrained,fronts,tables", "problems, or groups of them, separated by commas")
	flag.StringVar(&s.tables, "tables", "", "the folder that tables.py wrote")
	flag.Uint64Var(&s.first, "first", 0, "the first seed")
	flag.Uint64Var(&s.seeds, "seeds", 11, "the number of seeds")
	flag.BoolVar(&s.summary, "summary", false, "summarise the rows on standard input")
	flag.BoolVar(&s.explore, "explore", false, "compare ways to choose the runs of an emulator, with -problems simulators")
	flag.Parse()
	if err := s.run(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func (s settings) run() error {
	if s.summary {
		return summarise(os.Stdin, os.Stdout)
	}
	chosen, err := s.problems()
	if err != nil {
		return err
	}
	if s.explore {
		return s.exploreAll(chosen)
	}
	if s.python == "" {
		return s.measure("kernfit", kernfit, chosen)
	}
	peer, err := startOptuna(s.python, s.sampler)
	if err != nil {
		return err
	}
	defer peer.stop()
	return s.measure(s.sampler, peer.minimize, chosen)
}

func (s settings) exploreAll(chosen []problem) error {
	for _, p := range chosen {
		for seed := s.first; seed < s.first+s.seeds; seed++ {
			if err := measureExploring(p, seed); err != nil {
				return fmt.Errorf("%s, seed %d: %w", p.name, seed, err)
			}
		}
	}
	return nil
}

func (s settings) problems() (chosen []problem, err error) {
	groups := map[string][]problem{"plain": plainProblems(), "constrained": constrainedProblems(), "fronts": frontProblems(), "failing": failingProblems(), "simulators": simulators()}
	if s.tables != "" {
		groups["tables"], err = tableProblems(s.tables)
		if err != nil {
			return nil, err
		}
	}
	for _, p := range slices.Concat(groups["plain"], groups["constrained"], groups["fronts"], groups["failing"], groups["tables"], groups["simulators"]) {
		groups[p.name] = []problem{p}
	}
	for name := range strings.SplitSeq(s.names, ",") {
		if groups[name] == nil {
			return nil, fmt.Errorf("%q is no problem, or needs -tables", name)
		}
		chosen = append(chosen, groups[name]...)
	}
	return chosen, nil
}

func (s settings) measure(name string, minimize optimiser, chosen []problem) error {
	// An untimed run pays for imports and first calls.
	warm := plainProblems()[0]
	warm.trials = warmTrials
	if _, _, err := minimize(warm, 0, warm.outputs); err != nil {
		return err
	}
	for _, p := range chosen {
		for seed := s.first; seed < s.first+s.seeds; seed++ {
			r := record{problem: p, noise: rand.New(rand.NewPCG(seed, 1))}
			x, seconds, err := minimize(p, seed, r.evaluate)
			if err != nil {
				return fmt.Errorf("%s, seed %d: %w", p.name, seed, err)
			}
			fmt.Printf("%s,%s,%d,%d,%g,%g,%g\n", name, p.name, p.trials, seed, r.regret(x), r.regret(nil), seconds)
		}
	}
	return nil
}

// A record keeps the feasible trials of a run.
type record struct {
	problem  problem
	noise    *rand.Rand
	feasible [][]float64 // their outputs
	best     []float64   // the point with the lowest value seen
	lowest   float64
}

func (r *record) evaluate(x []float64) []float64 {
	outputs := r.problem.outputs(x)
	outputs[0] += r.problem.noise * r.noise.NormFloat64()
	if r.problem.isFeasible(x) && !math.IsNaN(outputs[0]) {
		r.feasible = append(r.feasible, outputs)
		if r.best == nil || outputs[0] < r.lowest {
			r.best, r.lowest = slices.Clone(x), outputs[0]
		}
	}
	return outputs
}

func (p problem) isFeasible(x []float64) bool {
	return !slices.ContainsFunc(p.constraints, func(c function) bool { return c(x) > 0 })
}

// regret is that of the point x, or of the best seen if x is nil.
func (r *record) regret(x []float64) float64 {
	p := r.problem
	if p.objectives() > 1 {
		return 1 - hypervolume(r.feasible, p.reference)/p.hypervolume
	}
	if x == nil {
		x = r.best
	}
	if x == nil || !p.isFeasible(x) {
		return math.Inf(1)
	}
	return (p.f(x) - p.minimum) / p.unit
}
