package validate

import (
	"math"

	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/observe"
	"github.com/kernfit/kernfit/internal/sample"
)

// LevelScore is the part of a Validation's Score from the rows with one label.
type LevelScore struct {
	Column, Level string
	Score         observe.Score
}

// A level's error differs from the others' if it is so many times as large or small,
// and so many standard errors from being the same.
const unlikeRatio, unlikeSDs = 2, 4

// scoreLevels returns those of the label whose levels are related, or else of the one
// whose errors differ most, if any do. Many easy rows would otherwise hide a few hard ones.
func scoreLevels(c *model.Compiled, held *model.LeftOut) (scores []LevelScore) {
	if column := c.Set.Related; column != nil {
		return scoreLabel(c, held, *column)
	}
	most := float64(unlikeSDs)
	for column, levels := range c.Set.Levels {
		if levels == 0 || levels > sample.MostRelated || c.Set.IsGroup(column) {
			continue
		}
		own := scoreLabel(c, held, column)
		if sds := unlikeness(own); sds > most {
			scores, most = own, sds
		}
	}
	return scores
}

// scoreLabel skips the levels that have no left-out row.
func scoreLabel(c *model.Compiled, held *model.LeftOut, column int) (scores []LevelScore) {
	name := c.Spec.Names[column]
	for level, label := range c.Spec.Levels[name] {
		var others []int
		for _, row := range held.Rows {
			if int(c.Set.Input(row)[column]) != level {
				others = append(others, row)
			}
		}
		if own := model.Without(held, others); len(own.Rows) > 0 {
			score := LevelScore{Column: name, Level: label}
			score.Score.Add(&own.Prediction, own.Y)
			scores = append(scores, score)
		}
	}
	return scores
}

// unlikeness is the most standard errors between the logarithms of two levels' errors,
// among those that are unlikeRatio apart.
func unlikeness(scores []LevelScore) (most float64) {
	for _, a := range scores {
		for _, b := range scores {
			if ratio := a.Score.RMSE() / b.Score.RMSE(); ratio > unlikeRatio {
				variance := (1/float64(a.Score.Rows()) + 1/float64(b.Score.Rows())) / 2
				most = max(most, math.Log(ratio)/math.Sqrt(variance))
			}
		}
	}
	return most
}
