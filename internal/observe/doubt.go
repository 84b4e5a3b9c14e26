package observe

import (
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/kernfit/kernfit/internal/sample"
)

// doubted lets the rows of a linked noise see the process through a normal error, whose
// variance is their Known one. That is how a row with a gap comes to count for less.
type doubted struct{ Factors }

// doubtAt is that of a site. A row without a gap pins it down.
func doubtAt(rows []sample.Row) float64 {
	least := rows[0].Known
	for _, row := range rows[1:] {
		least = min(least, row.Known)
	}
	return least
}

func (d doubted) Start(rows []sample.Row, centre float64) Normals {
	first := d.Factors.Start(rows, centre)
	first[0].Variance += doubtAt(rows)
	return first
}

// Refine moves the error from the site approximation to the cavity, and back. Under expectation
// propagation only the sum of their variances counts in the correction.
func (d doubted) Refine(rows []sample.Row, current, cavity Normals, grad []float64) (Normals, float64) {
	doubt := doubtAt(rows)
	current[0].Variance -= doubt
	cavity[0].Variance += doubt
	next, correction := d.Factors.Refine(rows, current, cavity, grad)
	next[0].Variance += doubt
	return next, correction
}

// latentVariance is roughly that of the process over the rows: of what each alone suggests.
func (m Model) latentVariance(noise linked, rows []sample.Row, centre float64) float64 {
	factors := noise.factors(slices.Repeat([]float64{1}, len(m.Noise.params())))
	guesses := make([]float64, len(rows))
	for i := range rows {
		guesses[i] = factors.Start(rows[i:i+1], centre)[0].Mean
	}
	return stat.PopVariance(guesses, nil)
}
