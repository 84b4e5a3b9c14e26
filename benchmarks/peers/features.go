package main

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"gonum.org/v1/gonum/stat/distuv"
)

// feature is a kind of table. Its target scatters about f, a smooth function of the inputs x.
type feature struct {
	name, flags string
	target      func(r *rand.Rand, f float64, x []float64) float64
}

func evenNoise(r *rand.Rand, f float64, _ []float64) float64 { return f + r.NormFloat64()/10 }

func logistic(v float64) float64 { return 1 / (1 + math.Exp(-v)) }

var features = []feature{
	{"plain", "--kernel se", evenNoise},
	{"plain", "", evenNoise},
	{"log", "", func(r *rand.Rand, f float64, x []float64) float64 { return math.Exp(2 * evenNoise(r, f, x)) }},
	{"outliers", "", func(r *rand.Rand, f float64, x []float64) float64 {
		if r.IntN(30) == 0 {
			f += 5 * r.NormFloat64()
		}
		return evenNoise(r, f, x)
	}},
	{"varying noise", "", func(r *rand.Rand, f float64, x []float64) float64 { return f + (0.03+0.6*x[0]*x[0])*r.NormFloat64() }},
	{"percent", "", func(r *rand.Rand, f float64, _ []float64) float64 { return 100 * logistic(3*f-1+r.NormFloat64()/2) }},
	{"counts", "", func(r *rand.Rand, f float64, _ []float64) float64 {
		return distuv.Poisson{Lambda: math.Exp(f), Src: r}.Rand()
	}},
	{"two classes", "", func(r *rand.Rand, f float64, _ []float64) float64 {
		return distuv.Bernoulli{P: logistic(3*f - 2), Src: r}.Rand()
	}},
}

func (b bench) write(kind feature, rows int, seed uint64) (path string) {
	r, text := rand.New(rand.NewPCG(seed, 2)), bytes.NewBufferString("a,b,c,d,y\n")
	for range rows {
		x := []float64{r.Float64(), r.Float64(), r.Float64(), r.Float64()}
		f := math.Sin(5*x[0]*x[1]) + x[0]*math.Cos(3*x[2]) + x[3]/2
		fmt.Fprintf(text, "%g,%g,%g,%g,%g\n", x[0], x[1], x[2], x[3], kind.target(r, f, x))
	}
	path = filepath.Join(b.scratch, fmt.Sprintf("feature%d.csv", seed))
	check(os.WriteFile(path, text.Bytes(), 0o600))
	return path
}

// features times the commands on each kind of table, at sizes that grow tenfold.
func (b bench) features() {
	heading("Seconds for fit, and for predict, sample and explain after it", "table", "300 rows", "3,000 rows", "30,000 rows")
	binary := b.build()
	seconds := func(args ...string) string {
		began := time.Now()
		check(exec.CommandContext(context.Background(), binary, args...).Run())
		return fmt.Sprintf("%.2g", time.Since(began).Seconds())
	}
	model := filepath.Join(b.scratch, "model.json")
	for _, kind := range features {
		points := b.write(kind, 10_000, 2)
		fmt.Print("| ", strings.TrimSpace(kind.name+" "+kind.flags), " |")
		for _, rows := range []int{300, 3000, 30_000} {
			fit := seconds(append([]string{"fit", b.write(kind, rows, 1), "-o", model}, strings.Fields(kind.flags)...)...)
			fmt.Printf(" %s (%s/%s/%s) |", fit, seconds("predict", model, points), seconds("sample", model, points), seconds("explain", model))
		}
		fmt.Println()
	}
}
