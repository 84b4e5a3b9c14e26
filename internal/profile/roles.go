package profile

import (
	"math"
	"regexp"
	"slices"
	"sync"

	"gonum.org/v1/gonum/stat"
)

// The patterns are compiled on first use, to keep that out of every importer's start-up.
var (
	timeName      = word(`t|time(stamp)?|date|(year|quarter|month|week|day|hour|minute|second|step|epoch|period|cycle)s?`)
	longitudeName = word(`lon|long|lng|longitude`)
	latitudeName  = word(`lat|latitude`)
	keyName       = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(^|[^a-z])(id|uid|uuid|key|serial|row[ _.]?(id|no|num|number|names?))$|(?-i:[a-z]I[Dd]$)|^id[^a-z]|` +
			`^(row|obs|observation|case|record|serial|index|idx)[ _.]?(id|no|nr|num|number|index)?\.?$|^(no|nr)\.?$`)
	})
)

func word(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)(^|[^a-z])(` + pattern + `)($|[^a-z])`) })
}

// IsTimelike reports whether an input holds dates, or has a time's name.
func (in Input) IsTimelike() bool { return in.Date || in.Number && IsTimeName(in.Name) }

// IsTimeName reports whether a column's name suggests a time.
func IsTimeName(name string) bool { return timeName().MatchString(name) }

// IsKeyName reports whether a column's name is one that tables give to the numbers of their rows.
func IsKeyName(name string) bool { return keyName().MatchString(name) }

// NamedLongitude finds the input whose name says that it is one, beside a latitude, or else returns None.
func NamedLongitude(names []string) int {
	if !slices.ContainsFunc(names, latitudeName().MatchString) {
		return None
	}
	return slices.IndexFunc(names, longitudeName().MatchString)
}

// Even steps are a series, and not a design, from so many of them: with a time's name, and without.
const leastNamedSteps, leastSteps = 12, 50

// IsLoneSeries reports whether the Time is the only input that varies.
func (p *Profile) IsLoneSeries() bool { return p.Time != None && p.isLone(p.Time) }

func (p *Profile) isLone(column int) bool {
	for k, scale := range p.set.Scales.Inputs {
		if (scale.Spread > 0) != (k == column) {
			return false
		}
	}
	return p.Inputs[column].Number
}

// IsForecast reports whether the table is a series in what is known to be time, and not just in even steps.
func (p *Profile) IsForecast() bool {
	return p.Time != None && (p.Inputs[p.Time].IsTimelike() || p.stated.Time != "")
}

func (p *Profile) findTime(stated int) int {
	if stated != None && p.Inputs[stated].Number {
		return stated
	}
	for k, in := range p.Inputs {
		if !in.IsTimelike() && !p.isLone(k) {
			continue
		}
		times := p.distinct(k)
		enough := len(times) >= leastSteps || len(times) >= leastNamedSteps && in.IsTimelike()
		if enough && (areEven(times) || in.Date && p.isLone(k)) && p.tellsOtherTimes(k) && !p.isInHypercube(k) {
			return k
		}
	}
	return None
}

// isInHypercube reports whether another input also takes even steps, a row at each, and in
// an order of its own. That is a designed experiment, where a time is a duration.
func (p *Profile) isInHypercube(column int) bool {
	const inStep = 0.9 // correlation
	return !p.Inputs[column].Date && slices.ContainsFunc(p.set.Numeric(), func(k int) bool {
		values := p.distinct(k)
		return len(values) == p.set.Sites() && areEven(values) && math.Abs(stat.Correlation(p.column(k), p.column(column), nil)) < inStep
	})
}

// tellsOtherTimes reports whether an input fixes every other that is like a time. A day of the month does not.
func (p *Profile) tellsOtherTimes(column int) bool {
	for k, in := range p.Inputs {
		if k == column || !in.IsTimelike() {
			continue
		}
		at := map[float64]float64{}
		for row := range p.set.Y {
			x := p.set.Input(row)
			if other, seen := at[x[column]]; seen && other != x[k] {
				return false
			}
			at[x[column]] = x[k]
		}
	}
	return true
}

// areEven reports whether most of some rising values follow one another at about one step.
func areEven(values []float64) bool {
	const (
		most  = 0.8  // of the steps
		slack = 0.15 // as months differ
	)
	steps := make([]float64, len(values)-1)
	for i := range steps {
		steps[i] = values[i+1] - values[i]
	}
	slices.Sort(steps)
	usual := steps[len(steps)/2]
	even := slices.DeleteFunc(steps, func(step float64) bool { return math.Abs(step/usual-1) >= slack })
	return float64(len(even)) >= most*float64(len(values)-1)
}

// findPlace looks for a longitude and a latitude: by their names, or by their covering most of the globe.
func (p *Profile) findPlace() (longitude, latitude int) {
	const pole, mostLongitudes, mostLatitudes = 90, 270, 100 // degrees
	find := func(name func() *regexp.Regexp, low, high, wide float64, taken int) int {
		for k, in := range p.Inputs {
			if in.Number && k != taken && low <= in.Low && in.High <= high && (in.High-in.Low > wide || name().MatchString(in.Name)) {
				return k
			}
		}
		return None
	}
	longitude = find(longitudeName, -2*pole, 4*pole, mostLongitudes, None)
	latitude = find(latitudeName, -pole, pole, mostLatitudes, longitude)
	if longitude == None || latitude == None {
		return None, None
	}
	return longitude, latitude
}
