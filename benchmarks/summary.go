package benchmarks

import (
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/kernfit/kernfit/optim"
)

const (
	// tail is the chance on each side of a 95% interval.
	tail = 0.025
	// bootstrapDraws puts 50 draws in each tail.
	bootstrapDraws = 2000
)

// Estimate is a figure, with its 95% interval over starts.
type Estimate struct{ Value, Low, High float64 }

// Summary adds up a method's starts. With none, its figures are NaN.
type Summary struct {
	Method string
	// Problems counts those that the method could run on.
	Problems int
	// Best is the least value that it found. Over several problems it is NaN.
	Best float64
	// Searches counts the starts, and Stops counts them by why they ended.
	Searches, Hits int
	Stops          map[optim.Stop]int
	// HitRate has Wilson's interval.
	HitRate Estimate
	// Cost and Time are totals. Starts that ran at once each add their own time.
	Cost optim.Cost
	Time time.Duration
	// CallsToHit is the expected number of Calls until the first hit, if each
	// miss is followed by a new start. It is +Inf if there was no hit. Its
	// interval is a bootstrap's.
	CallsToHit Estimate
}

// Calls counts a call of Func, Grad or Hess as one each.
func Calls(c optim.Cost) int { return c.Values + c.Gradients + c.Hessians }

// Overall summarises each method over all the problems that it could run on.
func (r Result) Overall() []Summary {
	var all []Summary
	if len(r.Problems) > 0 {
		for _, o := range r.Problems[0].Methods {
			all = append(all, summarise(o.Method, r.Problems))
		}
	}
	return all
}

// Profile is a method's performance profile, after Dolan and Moré. For each
// start of each problem that it could run on, it lists its calls to a hit as a
// multiple of the fewest that any method took from there, or +Inf for a miss.
// The list is in ascending order.
func (r Result) Profile(method string) []float64 {
	var ratios []float64
	for _, p := range r.Problems {
		own, _ := p.outcome(method)
		for i, s := range own.Starts {
			ratio := math.Inf(1)
			if calls := s.CallsTo(p.Target); finite(calls) {
				ratio = calls / p.fewestCalls(i)
			}
			ratios = append(ratios, ratio)
		}
	}
	slices.Sort(ratios)
	return ratios
}

// fewestCalls is the least that any method took to a hit, from the ith start.
func (p Standings) fewestCalls(i int) float64 {
	fewest := math.Inf(1)
	for _, o := range p.Methods {
		if o.Skipped == nil {
			fewest = min(fewest, o.Starts[i].CallsTo(p.Target))
		}
	}
	return fewest
}

// CallsTo is the Calls that the search took to reach a value, or +Inf if it
// never did, or failed.
func (s Start) CallsTo(value float64) float64 {
	at := slices.IndexFunc(s.Trace, func(step optim.Step) bool { return step.F <= value })
	if at >= 0 && s.Stop != optim.Failed {
		return float64(Calls(s.Trace[at].Cost))
	}
	return math.Inf(1)
}

// MedianAfter is the least value that half of the starts had reached after so
// many Calls each. It is +Inf if most had none.
func (o Outcome) MedianAfter(calls int) float64 {
	values := []float64{math.Inf(1)}
	for _, s := range o.Starts {
		steps, _ := slices.BinarySearchFunc(s.Trace, calls+1, func(step optim.Step, calls int) int { return Calls(step.Cost) - calls })
		if steps > 0 && s.Stop != optim.Failed {
			values = append(values, s.Trace[steps-1].F)
		}
	}
	slices.Sort(values)
	return values[min(max(len(o.Starts)-1, 0)/2, len(values)-1)]
}

func (p Standings) outcome(method string) (o Outcome, ran bool) {
	for _, o := range p.Methods {
		if o.Method == method {
			return o, o.Skipped == nil
		}
	}
	return o, false
}

// attempt is a start, cut short at its first hit.
type attempt struct{ calls, hits int }

func (s Start) attempt(target float64) attempt {
	if calls := s.CallsTo(target); finite(calls) {
		return attempt{int(calls), 1}
	}
	return attempt{Calls(s.Cost), 0}
}

func summarise(method string, problems []Standings) Summary {
	sum := Summary{Method: method, Best: math.Inf(1), Stops: map[optim.Stop]int{}}
	var groups [][]attempt
	for _, p := range problems {
		o, ran := p.outcome(method)
		if !ran {
			continue
		}
		attempts := make([]attempt, len(o.Starts))
		for i, s := range o.Starts {
			attempts[i] = s.attempt(p.Target)
			sum.Best, sum.Cost, sum.Time = min(sum.Best, s.F), sum.Cost.Plus(s.Cost), sum.Time+s.Time
			sum.Hits += attempts[i].hits
			sum.Stops[s.Stop]++
		}
		groups, sum.Searches = append(groups, attempts), sum.Searches+len(attempts)
	}
	nan := math.NaN()
	sum.Problems = len(groups)
	if len(problems) > 1 {
		sum.Best = nan
	}
	if sum.Searches == 0 {
		sum.Best, sum.HitRate, sum.CallsToHit = nan, Estimate{nan, nan, nan}, Estimate{nan, nan, nan}
		return sum
	}
	sum.HitRate, sum.CallsToHit = wilson(sum.Hits, sum.Searches), callsToHit(groups)
	return sum
}

// wilson is the score interval for a proportion, which is sound at 0 and 1 too.
func wilson(hits, searches int) Estimate {
	z2, n := math.Pow(distuv.UnitNormal.Quantile(1-tail), 2), float64(searches)
	low := func(k float64) float64 { return k * k / n / (k + z2/2 + math.Sqrt(z2*(k*(n-k)/n+z2/4))) }
	return Estimate{float64(hits) / n, low(float64(hits)), 1 - low(n-float64(hits))}
}

// callsToHit is all the calls over all the hits. The bootstrap redraws the
// starts within each problem.
func callsToHit(groups [][]attempt) Estimate {
	ratio := func(pick func(i, n int) int) float64 {
		var calls, hits int
		for _, attempts := range groups {
			for i := range attempts {
				a := attempts[pick(i, len(attempts))]
				calls, hits = calls+a.calls, hits+a.hits
			}
		}
		if hits == 0 {
			return math.Inf(1)
		}
		return float64(calls) / float64(hits)
	}
	rng, redrawn := rand.New(rand.NewPCG(1, 1)), make([]float64, bootstrapDraws)
	for b := range redrawn {
		redrawn[b] = ratio(func(_, n int) int { return rng.IntN(n) })
	}
	slices.Sort(redrawn)
	return Estimate{
		Value: ratio(func(i, _ int) int { return i }),
		Low:   stat.Quantile(tail, stat.Empirical, redrawn, nil),
		High:  stat.Quantile(1-tail, stat.Empirical, redrawn, nil),
	}
}
