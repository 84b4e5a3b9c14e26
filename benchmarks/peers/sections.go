package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/kernel"
	"github.com/kernfit/kernfit/objective"
)

func evaluation(s sample, opts objective.Options) float64 {
	obj, err := objective.New(s.x, s.y, opts)
	check(err)
	p, at, grad := obj.Problem(), obj.Start(), make([]float64, len(obj.Names()))
	p.Grad(grad, at)
	return median(func() {
		p.Func(at)
		p.Grad(grad, at)
	})
}

func (b bench) eval() {
	heading("Value and gradient", "n", "d", "cores", "kernfit, ms", "% of peak", "fastest library, ms", "ratio", "LAPACK, ms", "ratio")
	for _, size := range [][2]int{{100, 2}, {100, 12}, {277, 6}, {500, 2}, {500, 8}, {1001, 12}, {2000, 8}, {4000, 5}} {
		n, d := size[0], size[1]
		if n > b.largest {
			break
		}
		s := b.friedman(n, d, 1)
		for cores := 1; cores <= 2; cores++ {
			var best, floor timing
			ours := steady(func() float64 { return evaluation(s, objective.Options{Workers: cores}) },
				func() { best = fastest("eval", s.path, cores, 4) }, func() { floor = peer("lapack", "eval", s.path, cores, math.Inf(1)) })
			share := 100 * math.Pow(float64(n), 3) / ours / b.peak / float64(cores)
			fmt.Printf("| %d | %d | %d | %s | %.0f | %s (%s) | %.1f | %s | %.2f |\n",
				n, d, cores, ms(ours), share, ms(best.Seconds), best.Peer, best.Seconds/ours, ms(floor.Seconds), floor.Seconds/ours)
		}
	}
}

func (b bench) kernels() {
	heading("Value and gradient by kernel, n = 2000, one core", "kernel", "d", "ms", "against se, d = 8")
	base := b.friedman(2000, 8, 1)
	for _, c := range []struct {
		expression string
		d          int
	}{{"se", 50}, {"matern12", 8}, {"matern32", 8}, {"matern52", 8}, {"rq", 8}, {"periodic", 8}, {"linear", 8}, {"se + se*periodic + rq + se", 1}} {
		k, err := kernel.Parse(c.expression)
		check(err)
		s := b.friedman(2000, c.d, 1)
		ours := evaluation(s, objective.Options{Kernel: k, Workers: 1})
		fmt.Printf("| `%s` | %d | %s | %.2f |\n", k, c.d, ms(ours), ours/evaluation(base, objective.Options{Workers: 1}))
		if c.d == 1 {
			theirs := peer("sklearn-sum", "eval", s.path, 1, math.Inf(1)).Seconds
			fmt.Printf("\nscikit-learn takes %s ms for the last, %.1f times as long.\n", ms(theirs), theirs/ours)
		}
	}
}

func (b bench) predict() {
	heading("Mean and sd at 10,000 points, d = 8", "n", "cores", "kernfit, ms", "% of peak", "fastest library, ms", "ratio")
	points := b.friedman(10_000, 8, 2)
	for _, n := range []int{100, 500, 2000} {
		s := b.friedman(n, 8, 1)
		for cores := 1; cores <= 2; cores++ {
			model, err := gp.New(s.x, s.y, gp.Params{"sigma_f": 5, "length": 0.8, "noise": 1.5}, gp.Options{Workers: cores})
			check(err)
			ours := median(func() {
				_, err := model.Predict(points.x)
				check(err)
			})
			share := 100 * 1e4 * float64(n*n) / ours / b.peak / float64(cores)
			best := fastest("predict", s.path, cores, 4)
			fmt.Printf("| %d | %d | %s | %.0f | %s (%s) | %.1f |\n", n, cores, ms(ours), share, ms(best.Seconds), best.Peer, best.Seconds/ours)
		}
	}
}

// result is what the kernfit command prints.
type result struct {
	NLL, RMSE, NLPD, Coverage float64
	Evaluations               int
	Kernel                    string
}

// command builds kernfit, and returns a function that runs it on two cores.
func (b bench) command() func(args ...string) result {
	binary := b.build()
	return func(args ...string) (r result) {
		cmd := exec.CommandContext(context.Background(), binary, append(args, "--json")...)
		cmd.Env = append(os.Environ(), "GOMAXPROCS=2")
		out, err := cmd.Output()
		check(err)
		check(json.Unmarshal(out, &r))
		return r
	}
}

// fit sets a whole fit beside one start of the fastest library, and beside its eight.
func (b bench) fit() {
	heading("A whole fit with --kernel se, two cores", "table", "kernfit, ms", "with --plug-in, ms", "fastest library's one start, ms",
		"ratio", "with --plug-in", "its eight starts, ms", "ratio", "with --plug-in", "with no flags, ms", "ratio to one start", "nll", "its nll")
	run, tables := b.command(), [][2]string{}
	for _, name := range []string{"yacht", "energy", "concrete"} {
		if b.data != "" {
			tables = append(tables, [2]string{name, filepath.Join(b.data, name+".train.csv")})
		}
	}
	for _, n := range []int{600, 2000} {
		tables = append(tables, [2]string{fmt.Sprint("Friedman ", n), b.friedman(n, 8, 1).path})
	}
	var ratios [5][]float64
	for _, table := range tables {
		args := []string{"fit", table[1], "--kernel", "se"}
		whole := median(func() { run(args...) })
		one := fastest("start", table[1], 2, 1)
		plugIn := median(func() { run(append(args, "--plug-in")...) })
		chosen := median(func() { run("fit", table[1]) })
		eight := peer(one.Peer, "fit", table[1], 2, math.Inf(1))
		row := [5]float64{one.Seconds / whole, one.Seconds / plugIn, eight.Seconds / whole, eight.Seconds / plugIn, one.Seconds / chosen}
		fmt.Printf("| %s | %s | %s | %s (%s) | %.1f | %.1f | %s | %.1f | %.1f | %s | %.1f | %.2f | %.2f |\n", table[0], ms(whole), ms(plugIn),
			ms(one.Seconds), one.Peer, row[0], row[1], ms(eight.Seconds), row[2], row[3], ms(chosen), row[4],
			run(append(args, "--plug-in", "--keep-copies")...).NLL, eight.NLL)
		for k, ratio := range row {
			ratios[k] = append(ratios[k], ratio)
		}
	}
	mean := func(k int) float64 { return stat.GeometricMean(ratios[k], nil) }
	fmt.Printf("| geometric mean | | | | %.1f | %.1f | | %.1f | %.1f | | %.1f | | |\n", mean(0), mean(1), mean(2), mean(3), mean(4))
}

func (b bench) million() {
	heading("Large tables, d = 5, two cores", "rows", "fit and save, s", "load and score 5,000 rows, s", "test RMSE")
	run, model, test := b.command(), filepath.Join(b.scratch, "model.json"), b.friedman(5000, 5, 2).path
	for _, n := range []int{100_000, 1_000_000} {
		path := b.friedman(n, 5, 1).path
		began := time.Now()
		run("fit", path, "--kernel", "se", "-o", model)
		fitted := time.Now()
		rmse := run("score", model, test).RMSE
		fmt.Printf("| %d | %.1f | %.1f | %.3f |\n", n, fitted.Sub(began).Seconds(), time.Since(fitted).Seconds(), rmse)
	}
	fmt.Printf("\nOne scikit-learn start on 2,000 rows takes %.1f s.\n", peer("sklearn", "start", b.friedman(2000, 5, 1).path, 2, math.Inf(1)).Seconds)
}

// build compiles the command, and returns its path.
func (b bench) build() string {
	binary := filepath.Join(b.scratch, "kernfit")
	check(exec.CommandContext(context.Background(), "go", "build", "-o", binary, "./cmd/kernfit").Run())
	return binary
}
