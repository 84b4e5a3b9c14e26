package report

import (
	"bytes"
	"context"
	"encoding/xml"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/experts"
	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/kernel"
)

// simulate draws inputs in (0, 1), or levels if opts has them. The target
// depends on the first two.
func simulate(rows int, opts gp.Options) (*mat.Dense, []float64) {
	rng := rand.New(rand.NewPCG(1, 2))
	x, y := mat.NewDense(rows, len(opts.Names), nil), make([]float64, rows)
	for i := range y {
		y[i] = 10 + 0.1*rng.NormFloat64()
		for k, name := range opts.Names {
			v := rng.Float64()
			if levels := len(opts.Levels[name]); levels > 0 {
				v = float64(i % levels)
			}
			if x.Set(i, k, v); k < 2 {
				y[i] += math.Sin(5*v) / float64(k+1)
			}
		}
	}
	return x, y
}

func fitted(t *testing.T, rows int, opts gp.Options) *gp.Model {
	t.Helper()
	x, y := simulate(rows, opts)
	m, err := gp.Fit(t.Context(), x, y, opts)
	require.NoError(t, err)
	return m
}

var drawings = regexp.MustCompile(`(?s)<svg.*?</svg>`)

// present returns the summary and the page, having checked what must hold of any.
func present(t *testing.T, m kernfit.Model) (summary, page string) {
	t.Helper()
	s, err := Examine(t.Context(), kernfit.Target{Model: m})
	require.NoError(t, err)
	var text, html bytes.Buffer
	require.NoError(t, Summary(&text, s))
	require.NoError(t, Page(t.Context(), &html, s))
	summary, page = text.String(), html.String()
	assert.Less(t, len(page), 600_000)
	bare := regexp.MustCompile(`xmlns(:xlink)?="[^"]*"|"data:[^"]*"`).ReplaceAllString(page, "")
	for _, bad := range []string{"NaN", "Inf", "%!", "://", "<script", "\x1b"} {
		assert.NotContains(t, summary+bare, bad)
	}
	for _, svg := range drawings.FindAllString(page, -1) {
		require.NoError(t, xml.Unmarshal([]byte(svg), new(struct{})))
	}
	return summary, page
}

func inOrder(t *testing.T, text string, patterns ...string) {
	t.Helper()
	assert.Regexp(t, "(?s)"+strings.Join(patterns, ".*"), text)
}

func TestSummary(t *testing.T) {
	m := fitted(t, 80, gp.Options{
		Names: []string{"day", "dose", "junk"}, Kernel: kernel.Auto(), Fix: gp.Params{"noise": 0.1},
		Source: gp.Source{Target: "yield", Dates: []string{"day"}},
	})
	summary, _ := present(t, m)
	inOrder(t, summary, `^Target +yield\nInputs +day, dose, junk\nRows +80\n`, `RMSE [\d.]+, R² 0.9\d+, coverage`,
		`\nday +[\d.]+% +#+\ndose +[\d.]+% +#+\njunk +<0.1% +little or no effect\n`, `irrelevant-input: "junk"`,
		`length.day +[\d.]+ days +[\d.]+ to [\d.]+\n`, `noise +0.1 +fixed`, `\d+ of \d+ starts agreed`)
	shown, err := strconv.ParseFloat(regexp.MustCompile(`length.dose +(\S+)`).FindStringSubmatch(summary)[1], 64)
	require.NoError(t, err)
	assert.InEpsilon(t, m.Params()["length.dose"], shown, 1e-3)
}

func TestAWideSummaryFitsOneScreenAndExplainHasItAll(t *testing.T) {
	opts := gp.Options{Trend: gp.LinearTrend, Fix: gp.Params{"sigma_f": 1, "length": 1e3, "length.x0": 0.3, "length.x1": 0.3, "noise": 0.1}}
	for k := range 60 {
		opts.Names = append(opts.Names, fmt.Sprint("x", k))
	}
	s, err := Examine(t.Context(), kernfit.Target{Model: fitted(t, 300, opts)})
	require.NoError(t, err)
	var short, whole strings.Builder
	require.NoError(t, Summary(&short, s))
	assert.LessOrEqual(t, strings.Count(short.String(), "\n"), 50)
	assert.Equal(t, 1, strings.Count(short.String(), "irrelevant-input"))
	inOrder(t, short.String(), `\nx0 +\d`, `and \d+ more`, `explain lists them`, `\nsigma_f`, `\nlength.x1 `, `\nnoise`, `and \d+ more`)

	s.Sensitivity = &gp.Sensitivity{}
	require.NoError(t, Summary(&whole, s))
	assert.NotRegexp(t, `\d more`, whole.String())
	inOrder(t, whole.String(), `--ignore x\d+,x\d+`, `length.x59`, `slope.x59`)
}

func TestFlagsSurviveAShell(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("the flags are written for sh")
	}
	for _, name := range []string{"a b", "it's", "two\nlines", "-\x1b[2J%s\\n'$(x)`y`\t7", "é\u202e"} {
		shown := printable(shellWord(name))
		read, err := exec.CommandContext(t.Context(), "sh", "-c", "printf %s "+shown).Output()
		require.NoError(t, err)
		assert.Equal(t, name, string(read), shown)
	}
}

func TestPageDrawsEachShapeOfTable(t *testing.T) {
	levels := map[string][]string{"site": {"north", "south", "west"}}
	for name, c := range map[string]struct {
		rows     int
		opts     gp.Options
		drawings int
		want     string
	}{
		"curve":       {50, gp.Options{Names: []string{"a"}}, 5, "No findings"},
		"map":         {50, gp.Options{Names: []string{"a", "b"}}, 9, `<image preserveAspectRatio="none"`},
		"log map":     {50, gp.Options{Names: []string{"a", "b"}, LogTarget: true}, 9, "on the log scale"},
		"covariates":  {50, gp.Options{Names: []string{"lat", "depth", "lon"}}, 10, "held at a central row"},
		"effects":     {50, gp.Options{Names: []string{"a", "b", "c"}}, 9, "little or no effect"},
		"levels":      {50, gp.Options{Names: []string{"site"}, Levels: levels}, 5, ">south</text>"},
		"mixed":       {50, gp.Options{Names: []string{"a", "site"}, Levels: levels}, 7, ">west</text>"},
		"times":       {50, gp.Options{Names: []string{"a"}, Source: gp.Source{Dates: []string{"a"}}}, 6, ">Jan 1 12:00</text>"},
		"approximate": {60, gp.Options{Names: []string{"a"}, Neighbors: 5}, 5, ", approximate"},
		"one row":     {1, gp.Options{Names: []string{"a", "b"}}, 2, "constant-target"},
		"two rows":    {2, gp.Options{Names: []string{"a", "b"}}, 7, "no-signal"},
	} {
		t.Run(name, func(t *testing.T) {
			_, page := present(t, fitted(t, c.rows, c.opts))
			assert.Equal(t, c.drawings, strings.Count(page, "<figure"))
			assert.True(t, strings.Contains(page, c.want), c.want)
		})
	}
}

func TestConstantData(t *testing.T) {
	for _, v := range []float64{0, 0.1, -1e100} {
		m, err := gp.Fit(t.Context(), mat.NewDense(5, 1, slices.Repeat([]float64{v}, 5)), slices.Repeat([]float64{v}, 5), gp.Options{})
		require.NoError(t, err)
		summary, _ := present(t, m)
		inOrder(t, summary, "constant-target", `length.x1 +unused`)
	}
}

func TestPageDoesNotGrowWithTheRows(t *testing.T) {
	var sizes []int
	for _, repeats := range []int{100, 1000} {
		x, y := simulate(20, gp.Options{Names: []string{"a"}})
		m, err := gp.New(mat.NewDense(20*repeats, 1, slices.Repeat(x.RawMatrix().Data, repeats)), slices.Repeat(y, repeats),
			gp.Params{"sigma_f": 1, "length": 0.3, "noise": 0.1}, gp.Options{})
		require.NoError(t, err)
		summary, page := present(t, m)
		assert.Contains(t, summary, "the hyperparameters were given")
		sizes = append(sizes, len(page))
	}
	assert.InEpsilon(t, sizes[0], sizes[1], 0.05)
}

func TestNamesStayText(t *testing.T) {
	names := []string{"</svg><script>x()</script>", "\x1b]0;title\a\r\n\t\u202e", `"><img src=x>$\frac{$`}
	opts := gp.Options{Names: names, Levels: map[string][]string{names[2]: {"<i>", "\x1b[2J"}}, Source: gp.Source{Target: "</title><u>\u009b"}}
	summary, page := present(t, fitted(t, 40, gp.Options{Names: []string{"a", names[1], names[2]}, Levels: opts.Levels, Source: opts.Source}))
	assert.Contains(t, summary, `\x1b]0;title\a\r\n\t\u202e`)
	assert.False(t, strings.ContainsAny(summary+page, "\a\r\u202e\u009b"))

	m := fitted(t, 40, opts)
	s, err := Examine(t.Context(), kernfit.Target{Model: m})
	require.NoError(t, err)
	var html strings.Builder
	require.NoError(t, Page(t.Context(), &html, s))
	assert.NotRegexp(t, `<(script|img|i|u)\b`, html.String())
	assert.Contains(t, html.String(), "&lt;/svg&gt;&lt;script&gt;")
}

func TestMixtures(t *testing.T) {
	levels := map[string][]string{"site": {"north", "south", "west"}}
	for name, c := range map[string]struct {
		opts   experts.Options
		region string
	}{
		"line":     {experts.Options{Count: 2, GP: gp.Options{Names: []string{"a"}}}, `1 +\d+ +a < 0\.\d+\n2 +\d+ +a > 0\.\d+\n`},
		"plane":    {experts.Options{Count: 4, GP: gp.Options{Names: []string{"a", "b"}}}, `\n4 +\d+ +.*[<>]`},
		"levels":   {experts.Options{Count: 2, GP: gp.Options{Names: []string{"site"}, Levels: levels}}, `site in \{`},
		"centroid": {experts.Options{Count: 3, Gate: experts.CentroidGate, GP: gp.Options{Names: []string{"a", "b"}}}, `around a = 0\.\d+, b = `},
	} {
		t.Run(name, func(t *testing.T) {
			x, y := simulate(90, c.opts.GP)
			m, err := experts.Fit(t.Context(), x, y, c.opts)
			require.NoError(t, err)
			summary, page := present(t, m)
			inOrder(t, summary, `\d experts`, c.region, `Expert +sigma_f +length`, `\n2 +`+regexp.QuoteMeta(number(m.Params()["e2.sigma_f"])))
			assert.True(t, strings.Contains(page, "<h2>The experts</h2>"))
		})
	}
}

func TestAnExpertsIdleLengthIsNoNumber(t *testing.T) {
	opts := gp.Options{Names: []string{"a", "b", "junk"}}
	x, y := simulate(200, opts)
	m, err := experts.Fit(t.Context(), x, y, experts.Options{Count: 2, GP: opts})
	require.NoError(t, err)
	summary, _ := present(t, m)
	inOrder(t, summary, `length.junk +noise\n`, `\d +([\d.]+ +){3}unused +[\d.]+\n`)
}

func TestRowsAlignAndStayText(t *testing.T) {
	var out strings.Builder
	require.NoError(t, Rows(&out, [][]string{{"a\x1b", "1"}, {"b", "2\t3"}}))
	assert.Equal(t, `a\x1b  1`+"\n"+`b      2\t3`+"\n", out.String())
}

type brokenWriter struct{}

func (brokenWriter) Write([]byte) (int, error) { return 0, iotest.ErrTimeout }

func TestFailuresAreReturned(t *testing.T) {
	m := fitted(t, 30, gp.Options{Names: []string{"a", "b", "c"}})
	s, err := Examine(t.Context(), kernfit.Target{Model: m})
	require.NoError(t, err)
	require.ErrorIs(t, Summary(brokenWriter{}, s), iotest.ErrTimeout)
	require.ErrorIs(t, Page(t.Context(), brokenWriter{}, s), iotest.ErrTimeout)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	assert.ErrorIs(t, Page(ctx, io.Discard, s), context.Canceled)
}

func TestTicksSayWhereTheyAre(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for range 2000 {
		width := math.Pow(10, 60*rng.Float64()-30)
		low := width * rng.NormFloat64() * math.Pow(10, 10*rng.Float64()-1)
		ticks := numberTicks(low, low+width)
		require.NotEmpty(t, ticks)
		for _, tick := range ticks {
			v, err := strconv.ParseFloat(tick.Label, 64)
			require.NoError(t, err)
			require.InDelta(t, tick.Value, v, width/1000)
		}
	}
	for _, days := range []float64{1e-4, 0.02, 1, 9, 99, 101, 500, 900, 4e4} {
		count := len(dateTicks(-300.3, -300.3+days))
		assert.True(t, 1 <= count && count <= 7, "%d ticks in %v days", count, days)
	}
	assert.Equal(t, "2021", dateTicks(18500, 20000)[0].Label)
	assert.InDelta(t, 18628, dateTicks(18500, 20000)[0].Value, 0)
}
