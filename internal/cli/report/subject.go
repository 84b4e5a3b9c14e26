package report

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/internal/mirror"
	"github.com/kernfit/kernfit/internal/model"
)

// Subject is a model, with all that is to be said of it.
type Subject struct {
	kernfit.Target
	Diagnosis   *gp.Diagnosis
	Trend       []gp.Coefficient
	Sensitivity *gp.Sensitivity // if it was asked for
}

// Examine diagnoses a target's model. The findings name their rows, and include those about the table.
func Examine(ctx context.Context, t kernfit.Target) (Subject, error) {
	s := Subject{Target: t}
	shared, err := t.Model.Diagnose(ctx)
	if err != nil {
		return s, err
	}
	s.Diagnosis = new(*shared)
	s.Diagnosis.Findings = slices.Concat(shared.Findings, t.Findings)
	for i, f := range s.Diagnosis.Findings {
		if len(f.Rows) > 0 {
			at := strings.LastIndex(f.Message, ": ") // since a column's name may hold one too
			s.Diagnosis.Findings[i].Message = fmt.Sprintf("%s (%s)%s", f.Message[:at], s.nameRows(f.Rows), f.Message[at:])
		}
	}
	s.Trend, err = t.Model.Trend(ctx)
	return s, err
}

// IsDiscounted reports whether a Student model all but ignores a row.
func (s Subject) IsDiscounted(row int) bool {
	_, found := slices.BinarySearch(s.Diagnosis.Discounted, row)
	return found
}

// Undiscounted scores the predictions of the other rows.
func (s Subject) Undiscounted(held *gp.LeftOut) (score gp.Score) {
	kept := model.Without(&model.LeftOut{Rows: held.Rows, Y: held.Y, Prediction: *mirror.Ref(&held.Prediction)}, s.Diagnosis.Discounted)
	mirror.Ref(&score).Add(&kept.Prediction, kept.Y)
	return score
}

// Line is that of a row in its table or, if that is not known, its number from 1.
func (s Subject) Line(row int) int {
	if s.Lines == nil {
		return row + 1
	}
	return s.Lines[row]
}

func (s Subject) rowNoun() string {
	if s.Lines == nil {
		return "row"
	}
	return "line"
}

func (s Subject) nameRows(rows []int) string {
	const maxNamed = 12
	var named []string
	for _, row := range rows[:min(len(rows), maxNamed)] {
		named = append(named, strconv.Itoa(s.Line(row)))
	}
	if len(rows) > maxNamed {
		named = append(named, fmt.Sprintf("and %d more", len(rows)-maxNamed))
	}
	if len(rows) > 1 {
		return s.rowNoun() + "s " + strings.Join(named, ", ")
	}
	return s.rowNoun() + " " + named[0]
}
