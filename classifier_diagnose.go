package kernfit

import (
	"context"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/internal/classes"
)

// ClassScore measures chances against the classes that were observed. The zero value is empty.
type ClassScore struct {
	rows                     int
	surprise, right, squares float64
}

// Add counts one row of Probabilities, whose true class has that index. Any other index
// is a class that the training rows lacked, which had no chance.
func (s *ClassScore) Add(chances []float64, class int) {
	chance := 0.0
	if 0 <= class && class < len(chances) {
		chance = chances[class]
	}
	s.rows++
	s.surprise -= math.Log(chance)
	if floats.MaxIdx(chances) == class {
		s.right++
	}
	squares := floats.Dot(chances, chances) - 2*chance + 1
	if len(chances) == 2 {
		squares /= 2
	}
	s.squares += squares
}

// Rows is the number counted.
func (s ClassScore) Rows() int { return s.rows }

// NLPD is the log loss.
func (s ClassScore) NLPD() float64 { return s.surprise / float64(s.rows) }

// Accuracy is the share of rows that are of the likeliest class.
func (s ClassScore) Accuracy() float64 { return s.right / float64(s.rows) }

// Brier is the mean of the chances' squared errors, summed over the classes. Of two classes
// it counts one, as is usual.
func (s ClassScore) Brier() float64 { return s.squares / float64(s.rows) }

// ClassDiagnosis says how far a Classifier can be trusted.
type ClassDiagnosis struct {
	// Score is of the training rows, each predicted from the others.
	Score ClassScore
	// Findings has one for each code and column. An input is irrelevant only if it is so to every class.
	Findings []gp.Finding
}

// Diagnose checks the model of each class, and joins the results.
func (c *Classifier) Diagnose(ctx context.Context) (*ClassDiagnosis, error) {
	each := make([]*gp.Diagnosis, len(c.targets))
	for k, t := range c.targets {
		var err error
		if each[k], err = t.Model.Diagnose(ctx); err != nil {
			return nil, err
		}
	}
	return &ClassDiagnosis{c.leftOutScore(each), c.findings(each)}, nil
}

// leftOutScore counts the rows that every model left out.
func (c *Classifier) leftOutScore(each []*gp.Diagnosis) (score ClassScore) {
	values, row := classes.Values(c.targets[0].Model.Options().Source), make([]float64, len(c.classes))
	for _, held := range each[0].LeftOut.Rows {
		class, complete := 0, true
		for k, d := range each {
			at, found := slices.BinarySearch(d.LeftOut.Rows, held)
			if complete = complete && found; !complete {
				break
			}
			c.setLogChances(row, k, &d.LeftOut.Prediction, at, values)
			if d.LeftOut.Y[at] == values[1] {
				class = k + len(c.classes) - len(each) // the one model of two classes is of the second
			}
		}
		if complete {
			normalise(row)
			score.Add(row, class)
		}
	}
	return score
}

func (c *Classifier) findings(each []*gp.Diagnosis) (all []gp.Finding) {
	target := c.Options().Source.Target
	type key struct{ code, column string }
	counts := map[key]int{}
	for k, d := range each {
		name := c.targets[k].Name()
		for _, f := range d.Findings {
			if f.Column == name {
				f.Column = target
			}
			counts[key{f.Code, f.Column}]++
			switch count := counts[key{f.Code, f.Column}]; {
			case f.Code != gp.IrrelevantInput && f.Code != gp.NoSignal && f.Code != gp.IDLikeInput:
				if count == 1 {
					all = append(all, f)
				}
			case count == len(each):
				f.Message = strings.ReplaceAll(f.Message, name, target)
				all = append(all, f)
			}
		}
	}
	return all
}
