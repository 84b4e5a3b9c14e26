package main

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

const (
	casesDir     = "../../testdata/cases/"
	referenceDir = "../../testdata/reference/"
)

// execute runs a command in this process, and returns its standard output.
func execute(t *testing.T, stdin string, args ...string) ([]byte, error) {
	t.Helper()
	var stdout, stderr bytes.Buffer
	root := rootCommand()
	root.SetArgs(args)
	root.SetIn(strings.NewReader(stdin))
	root.SetOut(&stdout)
	root.SetErr(&stderr)
	err := root.ExecuteContext(t.Context())
	return stdout.Bytes(), err
}

func executeJSON[T any](t *testing.T, stdin string, args ...string) (result T) {
	t.Helper()
	out, err := execute(t, stdin, append(args, "--json")...)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(out, &result))
	return result
}

// savedFit is what fit --json printed, and where it saved the model.
type savedFit struct {
	Rows   int
	NLL    float64
	Params map[string]float64
	path   string
}

func fitAndSave(t *testing.T, stdin string, args ...string) savedFit {
	t.Helper()
	path := filepath.Join(t.TempDir(), "model.json")
	fit := executeJSON[savedFit](t, stdin, append([]string{"fit", "-o", path}, args...)...)
	fit.path = path
	return fit
}

// predict returns the numeric columns of the output, by name.
func (f savedFit) predict(t *testing.T, stdin string, args ...string) map[string][]float64 {
	t.Helper()
	out, err := execute(t, stdin, append([]string{"predict", f.path}, args...)...)
	require.NoError(t, err)
	rows, err := csv.NewReader(bytes.NewReader(out)).ReadAll()
	require.NoError(t, err)
	columns := map[string][]float64{}
	for _, row := range rows[1:] {
		for j, name := range rows[0] {
			if v, err := strconv.ParseFloat(row[j], 64); err == nil {
				columns[name] = append(columns[name], v)
			}
		}
	}
	return columns
}

func readReference[T any](t *testing.T, name string) (values T) {
	t.Helper()
	text, err := os.ReadFile(referenceDir + name)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &values))
	return values
}

// sampled is a table of f at n even steps across (0, 1).
func sampled(n int, f func(x float64) float64) string {
	var table strings.Builder
	table.WriteString("x,y\n")
	for i := range n {
		x := (float64(i) + 0.5) / float64(n)
		fmt.Fprintf(&table, "%v,%v\n", x, f(x))
	}
	return table.String()
}

func TestTheCommandReproducesBdpopt(t *testing.T) {
	type reference struct {
		SigmaF                  float64 `json:"sigma_f"`
		Lengths, Gradient, Mean []float64
		Objective               float64
		Optimum                 struct{ Objective float64 }
	}
	references := readReference[map[string]reference](t, "bdpopt.json")
	require.Len(t, references, 3)
	for name, want := range references {
		t.Run(name, func(t *testing.T) {
			model := []string{referenceDir + name + ".csv", "--noise-var", "var", "--mean", "zero"}
			best := fitAndSave(t, "", model...)
			objective := func(nll float64) float64 { return 2*nll - float64(best.Rows)*math.Log(2*math.Pi) }
			assert.LessOrEqual(t, objective(best.NLL), want.Optimum.Objective+1e-3)

			names := []string{"sigma_f"}
			inputs := executeJSON[struct{ Inputs []string }](t, "", append([]string{"fit", "--restarts", "1"}, model...)...).Inputs
			for _, input := range inputs {
				names = append(names, "length."+input)
			}
			at := func(flag string) (args []string) {
				for i, v := range append([]float64{want.SigmaF}, want.Lengths...) {
					args = append(args, flag, fmt.Sprint(names[i], "=", v))
				}
				return append(args, model...)
			}
			got := executeJSON[struct {
				NLL      float64
				Verdict  string
				Gradient map[string]struct{ Analytic, Numeric float64 }
			}](t, "", append([]string{"gradcheck"}, at("--start")...)...)
			assert.Equal(t, "pass", got.Verdict)
			assert.InEpsilon(t, want.Objective, objective(got.NLL), 1e-9)
			assert.Len(t, got.Gradient, len(want.Gradient))
			for i, name := range names {
				assert.InEpsilon(t, want.Gradient[i], 2*got.Gradient[name].Analytic, 1e-9, name)
				assert.InEpsilon(t, want.Gradient[i], 2*got.Gradient[name].Numeric, 1e-6, name)
			}

			predicted := fitAndSave(t, "", at("--fix")...).predict(t, "", referenceDir+name+".new.csv")
			assert.InEpsilonSlice(t, want.Mean, predicted["mean"], 1e-9)
		})
	}
}

func TestTheCommandReproducesGpmoe(t *testing.T) {
	want := readReference[struct {
		Estimate  float64
		Mean, Var []float64
		Gate      [][]float64
	}](t, "gpmoe.json")
	data := referenceDir + "gpmoe.csv"
	flags := strings.Fields("--experts 5 --gate centroid --mean zero --fix sigma_f=1 --fix length=1 --fix noise=0.001")
	got := fitAndSave(t, "", append(flags, data)...).predict(t, "", data, "--show-gate")

	// Half a unit of the last printed digit.
	assert.InDelta(t, want.Estimate, stat.Mean(got["mean"], nil), 5e-7)
	assert.InDeltaSlice(t, want.Mean, got["mean"], 5e-8)
	assert.InDeltaSlice(t, want.Var, floats.MulTo(got["sd"], got["sd"], got["sd"]), 5e-10)
	for i, row := range want.Gate {
		for k, weight := range row {
			assert.InEpsilon(t, weight, got[fmt.Sprint("gate", k+1)][i], 5e-7)
		}
	}
}

func TestOtherUnitsGiveTheSameFit(t *testing.T) {
	base := fitAndSave(t, "", casesDir+"base.csv")
	want := base.predict(t, "", casesDir+"base.csv")
	for name, unit := range map[string]struct{ x, y, shift float64 }{
		"wide_units": {1e4, 1e6, 1e9}, "unix_times": {3200, 1, 0}, "dates": {224, 1, 0}, "constant_input": {1, 1, 0},
	} {
		fit := fitAndSave(t, "", casesDir+name+".csv")
		assert.InDelta(t, base.NLL+float64(base.Rows)*math.Log(unit.y), fit.NLL, 1e-3, name)
		assert.InEpsilon(t, base.Params["length.x"]*unit.x, fit.Params["length.x"], 1e-2, name)
		got := fit.predict(t, "", casesDir+name+".csv")
		for i, mean := range want["mean"] {
			assert.InDelta(t, mean, (got["mean"][i]-unit.shift)/unit.y, 1e-4, name)
			assert.InDelta(t, want["sd_obs"][i], got["sd_obs"][i]/unit.y, 1e-4, name)
		}
	}
}

func TestAConstantTargetIsPredicted(t *testing.T) {
	for name, want := range map[string]float64{"constant_target": 0.1, "one_row": 4.2} {
		got := fitAndSave(t, "", casesDir+name+".csv").predict(t, "x\n-3.5\n", "-")
		for _, column := range []string{"mean", "lower", "upper"} {
			assert.InDeltaSlice(t, []float64{want}, got[column], 1e-6, name)
		}
	}
}

type scores struct{ RMSE, NLPD float64 }

func TestSinesAreRecovered(t *testing.T) {
	for name, want := range map[string]struct{ frequency, rmse float64 }{"noise_free": {6, 1e-4}, "fast_sine": {40, 0.15}} {
		truth := sampled(500, func(x float64) float64 { return math.Sin(want.frequency * x) })
		got := executeJSON[scores](t, truth, "score", fitAndSave(t, "", casesDir+name+".csv").path, "-")
		assert.Less(t, got.RMSE, want.rmse, name)
	}
}

func TestCopiesDoNotShrinkTheNoise(t *testing.T) {
	distinct, copied := fitAndSave(t, "", casesDir+"distinct_rows.csv"), fitAndSave(t, "", casesDir+"copied_rows.csv")
	assert.InEpsilon(t, distinct.Params["noise"], copied.Params["noise"], 0.01)
}

func TestRepeatsAreFittedExactly(t *testing.T) {
	rng, table := rand.New(rand.NewPCG(1, 2)), []byte("x,y\n")
	for i := range 100 * 500 {
		x := float64(i%100) / 100
		table = fmt.Appendf(table, "%v,%.4f\n", x, math.Sin(6*x)+0.3*rng.NormFloat64())
	}
	got := executeJSON[struct {
		Rows, Neighbors int
		Params          map[string]float64
	}](t, string(table), "fit", "-")
	assert.Equal(t, 50_000, got.Rows)
	assert.Zero(t, got.Neighbors)
	assert.InEpsilon(t, 0.3, got.Params["noise"], 0.01)
}

func TestExpertsBeatOneProcessOnTwoRegimes(t *testing.T) {
	if testing.Short() {
		t.Skip("the search for boundaries is slow without vector code")
	}
	rng := rand.New(rand.NewPCG(3, 4))
	fresh := sampled(1000, func(x float64) float64 {
		if x < 0.7 {
			return math.Sin(4*x) + 0.02*rng.NormFloat64()
		}
		return 2 + math.Sin(120*x) + 0.2*rng.NormFloat64()
	})
	one := executeJSON[scores](t, fresh, "score", fitAndSave(t, "", casesDir+"two_regimes.csv").path, "-")
	mixed := executeJSON[scores](t, fresh, "score", fitAndSave(t, "", casesDir+"two_regimes.csv", "--experts", "auto").path, "-")
	assert.Less(t, mixed.NLPD, one.NLPD-0.5)
}

func TestLongTablesKeepTheirOrder(t *testing.T) {
	const rows = 3*batchRows + 7
	fit := fitAndSave(t, "", casesDir+"noise_free.csv")
	table := sampled(rows, func(x float64) float64 { return math.Sin(6 * x) })
	got := fit.predict(t, table, "-")
	require.Len(t, got["x"], rows)
	assert.IsIncreasing(t, got["x"])
	assert.InDeltaSlice(t, got["y"], got["mean"], 1e-3)

	out, err := execute(t, table+"oops,1\n", "predict", fit.path, "-")
	require.ErrorContains(t, err, fmt.Sprintf("standard input: line %d", rows+2))
	assert.Equal(t, 1+3*batchRows, bytes.Count(out, []byte("\n")), "the batches before the fault")
	assert.True(t, bytes.HasSuffix(out, []byte("\n")))
}

func TestTheMeanAloneIsTheSameMean(t *testing.T) {
	table := sampled(30, func(x float64) float64 { return math.Round(9 + 5*math.Sin(6*x) + 2*math.Sin(300*x)) })
	for _, flags := range []string{"--kernel se", "--kernel se --transform log", "--kernel se --family count", "--experts 2"} {
		fit := fitAndSave(t, table, append(strings.Fields(flags), "-")...)
		alone := fit.predict(t, table, "-", "--mean-only")
		assert.InEpsilonSlice(t, fit.predict(t, table, "-")["mean"], alone["mean"], 1e-9, flags)
		assert.NotContains(t, alone, "sd")
	}
}
