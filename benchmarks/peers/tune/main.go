// Command tune compares package tune with Optuna's GPSampler at equal budgets.
// It prints one CSV row for each run, or with -summary the medians of such rows.
// The script beside it, run, does both.
package main

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/kernfit/kernfit/tune"
)

// An optimiser evaluates f for the problem's budget. It returns the point that
// it recommends, and the seconds that it took.
type optimiser func(p problem, seed uint64, f func([]float64) float64) ([]float64, float64, error)

func main() {
	python := flag.String("optuna", "", "run Optuna with this Python, and not kernfit")
	names := flag.String("problems", "", "the problems, separated by commas (default all)")
	first := flag.Uint64("first", 0, "the first seed")
	seeds := flag.Uint64("seeds", 21, "the number of seeds")
	summary := flag.Bool("summary", false, "summarise the rows on standard input")
	flag.Parse()
	var err error
	if *summary {
		err = summarise(os.Stdin, os.Stdout)
	} else {
		err = measure(*python, *names, *first, *seeds)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func measure(python, names string, first, seeds uint64) error {
	chosen := problems()
	if names != "" {
		wanted := strings.Split(names, ",")
		chosen = slices.DeleteFunc(chosen, func(p problem) bool { return !slices.Contains(wanted, p.name) })
		if len(chosen) < len(wanted) {
			return fmt.Errorf("not all of %q are problems", wanted)
		}
	}
	name, minimize := "kernfit", optimiser(kernfit)
	if python != "" {
		peer, err := startOptuna(python)
		if err != nil {
			return err
		}
		defer peer.stop()
		name, minimize = "optuna", peer.minimize
	}
	// An untimed run pays for imports and first calls.
	warm := problems()[0]
	warm.trials = 12
	if _, _, err := minimize(warm, 0, warm.f); err != nil {
		return err
	}
	for _, p := range chosen {
		for seed := first; seed < first+seeds; seed++ {
			noise, lowest := rand.New(rand.NewPCG(seed, 1)), record{}
			x, seconds, err := minimize(p, seed, func(x []float64) float64 {
				return lowest.see(x, p.f(x)+p.noise*noise.NormFloat64())
			})
			if err != nil {
				return fmt.Errorf("%s, seed %d: %w", p.name, seed, err)
			}
			regret := func(x []float64) float64 { return (p.f(x) - p.minimum) / p.unit }
			fmt.Printf("%s,%s,%d,%g,%g,%g\n", name, p.name, seed, regret(x), regret(lowest.x), seconds)
		}
	}
	return nil
}

// A record tracks the point with the lowest observed value.
type record struct {
	x     []float64
	value float64
}

func (l *record) see(x []float64, value float64) float64 {
	if l.x == nil || value < l.value {
		l.x, l.value = slices.Clone(x), value
	}
	return value
}

func kernfit(p problem, seed uint64, f func([]float64) float64) ([]float64, float64, error) {
	began := time.Now()
	best, err := tune.Minimize(context.Background(), func(_ context.Context, x []float64) (float64, error) {
		return f(x), nil
	}, p.params, p.trials, tune.Options{Seed: seed})
	if err != nil {
		return nil, 0, err
	}
	return best.X, time.Since(began).Seconds(), nil
}
