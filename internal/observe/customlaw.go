package observe

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/arith"
	"github.com/kernfit/kernfit/internal/sample"
)

// customLaw is a Custom noise at given parameters.
type customLaw struct {
	Custom
	link  warping
	theta []float64
}

// customCurve is the likelihood of some rows under a customLaw.
type customCurve struct {
	law  *customLaw
	grad func(grad []float64, y, mean float64, theta []float64) float64
	rows []sample.Row

	origin, value float64
	// The derivatives for the parameters' coordinates: at the last point, and tallied.
	scores, sums []float64
	theta, own   []float64 // for scratch
}

func (l *customLaw) curve(rows []sample.Row) *customCurve {
	list := func() []float64 { return slices.Clone(l.theta) }
	return &customCurve{law: l, grad: l.Grad, rows: rows, scores: list(), sums: make([]float64, len(l.theta)), theta: list(), own: list()}
}

func (c *customCurve) logDensity(f float64) (sum float64) {
	mean := c.law.link.target(f)
	for _, row := range c.rows {
		sum += c.law.Definition.LogDensity(row.Y, mean, c.theta)
	}
	return sum
}

// evaluate returns the log density and its slope, and sets the scores.
func (c *customCurve) evaluate(f float64) (value, slope float64) {
	const step = 1e-5
	l := c.law
	if c.grad == nil {
		for i, v := range l.theta {
			c.theta[i] = v + step*l.stepOf(i)
			above := c.logDensity(f)
			c.theta[i] = v - step*l.stepOf(i)
			c.scores[i], c.theta[i] = (above-c.logDensity(f))/(2*step), v
		}
		above, below := c.logDensity(f+step*l.Unit), c.logDensity(f-step*l.Unit)
		return c.logDensity(f), (above - below) / (2 * step * l.Unit)
	}
	mean := l.link.target(f)
	clear(c.scores)
	for _, row := range c.rows {
		slope += c.grad(c.own, row.Y, mean, c.theta)
		for i, d := range c.own {
			c.scores[i] += d * l.stepOf(i)
		}
	}
	_, linkSlope := l.link.latent(mean)
	return c.logDensity(f), slope / linkSlope
}

// stepOf is the derivative of a parameter for its coordinate.
func (l *customLaw) stepOf(i int) float64 {
	if p := l.Params[i]; p.Signed {
		return p.High - p.Low
	}
	return l.theta[i]
}

func (c *customCurve) moveTo(f float64) (value, slope, bend float64) {
	step := 1e-3 * c.law.Unit
	c.origin = f
	c.value, slope = c.evaluate(f)
	_, ahead := c.evaluate(f + step)
	return c.value, slope, (slope - ahead) / step
}

func (c *customCurve) at(d float64) (rise, slope float64) {
	value, slope := c.evaluate(c.origin + d)
	return value - c.value, slope
}

func (c *customCurve) tally(weight float64) { floats.AddScaled(c.sums, weight, c.scores) }

// Start takes the rows' mean for the function, unless that has no link.
func (l *customLaw) Start(rows []sample.Row, centre float64) Normals {
	count := float64(len(rows))
	f, _ := l.link.latent(sumOf(rows) / count)
	if !(math.Abs(f) < math.Inf(1)) {
		f = centre
	}
	return Normals{{f, arith.Square(l.width(f)) / count}}
}

// width is how far the latent value must move, for the mean to move by the noise.
func (l *customLaw) width(f float64) float64 {
	mean := l.link.target(f)
	_, slope := l.link.latent(mean)
	return l.SD(mean, l.theta) * slope
}

func (l *customLaw) Refine(rows []sample.Row, current, cavity Normals, grad []float64) (Normals, float64) {
	c := l.curve(rows)
	factor, logLikelihood, mass := tilt(c, cavity[0], l.Start(rows, cavity[0].Mean)[0])
	floats.AddScaled(grad[:len(c.sums)], 1/mass, c.sums)
	return propagated(factor, logLikelihood, current, cavity, arith.Square(l.Unit))
}

// average is that of a function of the mean, by the trapezoid rule. The function
// changes over that width of the latent value.
func (l *customLaw) average(f Latent, width float64, of func(mean float64) float64) float64 {
	const coarsest, finest = 0.6, 0.01 // steps, in standard deviations
	sd, step := math.Sqrt(f.Variance), coarsest
	if width < sd {
		step = max(coarsest*width/sd, finest)
	}
	var mass, sum float64
	walk(step, func(t float64) float64 {
		w := math.Exp(-t * t / 2)
		mass, sum = mass+w, sum+w*of(l.link.target(f.Mean+sd*t))
		return -t * t / 2
	})
	return sum / mass
}

func (l *customLaw) Moments(f Latent) (mean, sd, sdObs float64) {
	mean, sd, _ = l.link.Moments(f)
	if link, ok := l.link.(Logarithm); ok {
		f = link.damped(f)
	}
	noise := l.average(f, l.Unit, func(mean float64) float64 { return arith.Square(l.SD(mean, l.theta)) })
	return mean, sd, math.Sqrt(sd*sd + noise)
}

func (l *customLaw) covariances(points []Latent) func(i, j int, latent float64) float64 {
	return l.link.covariances(points)
}

func (l *customLaw) atMost(y, mean float64) float64 {
	switch s := l.Support(); {
	case y < s.Low:
		return 0
	case y >= s.High:
		return 1
	case s.Whole:
		y = math.Floor(y)
	}
	return l.Definition.CDF(y, mean, l.theta)
}

func (l *customLaw) CDF(f Latent, y float64) (below, density float64) {
	row := sample.Row{Y: y}
	width := math.Sqrt(l.Start([]sample.Row{row}, f.Mean)[0].Variance)
	if !l.Whole && l.check(row) == "" {
		density = l.average(f, width, func(mean float64) float64 { return math.Exp(l.Definition.LogDensity(y, mean, l.theta)) })
	}
	return l.average(f, width, func(mean float64) float64 { return l.atMost(y, mean) }), density
}

func (l *customLaw) LogDensity(f Latent, y float64) float64 {
	rows := []sample.Row{{Y: y}}
	if l.check(rows[0]) != "" {
		return math.Inf(-1)
	}
	_, logIntegral, _ := tilt(l.curve(rows), f.pointPrior(), l.Start(rows, f.Mean)[0])
	return logIntegral
}

func (l *customLaw) Bracket(f Latent, q float64) (low, high float64) {
	return bracket(l.Moments, l.Support(), f, q)
}
func (*customLaw) Link(y float64) float64 { return y }
func (*customLaw) Form() Form             { return Nonlinear }
