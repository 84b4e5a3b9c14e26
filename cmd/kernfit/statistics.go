package main

import (
	"errors"
	"math"
	"slices"
	"strconv"

	"github.com/spf13/cobra"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/gp"
)

// defaultLevel is the chance that an interval holds.
const defaultLevel = 0.95

// statistics are what predict writes of each predictive distribution.
type statistics struct {
	meanOnly  bool
	level     float64
	quantiles []float64
	above     *float64
}

func levelFlag(cmd *cobra.Command, level *float64) {
	*level = defaultLevel
	parsedFlag(cmd, "level", "P", "the chance between lower and upper (default 0.95)", func(text string) (err error) {
		*level, err = parseChance(text)
		return err
	})
}

func (s *statistics) register(cmd *cobra.Command) {
	levelFlag(cmd, &s.level)
	parsedFlag(cmd, "quantile", "P", "add this quantile, as a column such as q0.5; repeatable", func(text string) error {
		chance, err := parseChance(text)
		if !slices.Contains(s.quantiles, chance) {
			s.quantiles = append(s.quantiles, chance)
		}
		return err
	})
	parsedFlag(cmd, "above", "V", "add the chance of exceeding V, as p_above", func(text string) error {
		v, err := parseNumber(text)
		switch {
		case s.above != nil:
			return errors.New("it can be given only once")
		case math.IsInf(v, 0):
			return errors.New("it must be finite")
		}
		s.above = &v
		return err
	})
	cmd.Flags().BoolVar(&s.meanOnly, "mean-only", false, "write the mean alone, which is much quicker")
	for _, name := range []string{"level", "quantile", "above"} {
		cmd.MarkFlagsMutuallyExclusive("mean-only", name)
	}
}

func parseChance(text string) (float64, error) {
	v, err := parseNumber(text)
	if err != nil || v <= 0 || v >= 1 {
		return 0, errors.New("it must be a number between 0 and 1, such as 0.9")
	}
	return v, nil
}

func (s statistics) names() []string {
	if s.meanOnly {
		return []string{"mean"}
	}
	names := []string{"mean", "sd", "sd_obs", "lower", "upper"}
	for _, chance := range s.quantiles {
		names = append(names, "q"+strconv.FormatFloat(chance, 'f', -1, 64))
	}
	if s.above != nil {
		names = append(names, "p_above")
	}
	return names
}

// compute returns a row for each of x, and a column for each of the names.
func (s statistics) compute(model gp.Predictor, x *mat.Dense, noiseVar []float64) (*mat.Dense, error) {
	if s.meanOnly {
		mean, err := model.Mean(x)
		if err != nil {
			return nil, err
		}
		return mat.NewDense(len(mean), 1, mean), nil
	}
	var p gp.Prediction
	if err := model.PredictTo(&p, x, noiseVar); err != nil {
		return nil, err
	}
	rows, columns := len(p.Mean), len(s.names())
	values := make([]float64, 0, rows*columns)
	for i := range rows {
		lower, upper := p.Interval(i, s.level)
		values = append(values, p.Mean[i], p.SD[i], p.SDObs[i], lower, upper)
		for _, chance := range s.quantiles {
			values = append(values, p.Quantile(i, chance))
		}
		if s.above != nil {
			values = append(values, p.Above(i, *s.above))
		}
	}
	return mat.NewDense(rows, columns, values), nil
}
