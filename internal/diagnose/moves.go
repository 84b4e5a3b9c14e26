package diagnose

import (
	"context"
	"encoding/csv"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/kernfit/kernfit/internal/choose"
	"github.com/kernfit/kernfit/internal/model"
)

// checkMoves reports the changes that would clearly improve a stated model.
func (c *checker) checkMoves(ctx context.Context) {
	if c.Starts == 0 || c.Shared || c.History.Chosen {
		return
	}
	m, target := c.largest(), c.Spec.Source.Target
	scattered := false
	for _, a := range choose.Advise(ctx, m) {
		// Each expert has its own kernel and noise, so only a change of scale carries over to a mixture.
		logTarget := a.Spec.LogTarget != m.Spec.LogTarget
		rescales := logTarget || !slices.Equal(a.Spec.LogInputs, m.Spec.LogInputs)
		if a.Scatter && scattered || len(c.Parts) > 1 && !rescales {
			continue
		}
		scattered = scattered || a.Scatter
		gain := fmt.Sprintf("nll lower by %.0f or more", math.Floor(a.Gain))
		if a.Rows < len(c.Rows.Y) {
			gain += fmt.Sprintf(" on a sample of %d rows", a.Rows)
		}
		do := advise("use "+a.Description, remediesBetween(m.Spec, a.Spec)...)
		switch {
		case logTarget:
			c.dropSymptoms()
			do = advise("model its logarithm", Remedy{Action: LogTarget})
			c.add(TryLog, target, nil, fmt.Sprintf("%s fits much better on the log scale (%s), where its intervals also stay above zero", c.target(), gain), do)
		case a.Gain == 0:
			c.dropSymptoms()
			c.add(TryModel, target, nil, c.target()+" takes values that Gaussian noise cannot explain", do)
		default:
			c.add(TryModel, target, nil, fmt.Sprintf("Another model fits %s much better (%s)", c.target(), gain), do)
		}
	}
}

// dropSymptoms removes the findings that a wrong scale of the target causes.
func (c *checker) dropSymptoms() {
	c.Findings = slices.DeleteFunc(c.Findings, func(f Finding) bool {
		return f.Code == Outlier && f.Column == c.Spec.Source.Target && len(c.Discounted) == 0 || f.Code == PoorCoverage && f.Column != c.Spec.Source.Target
	})
}

// remediesBetween returns the change that turns one model into another, which is one move away.
func remediesBetween(from, to model.Spec) []Remedy {
	switch {
	case to.VaryingNoise != from.VaryingNoise:
		return []Remedy{{Action: VaryNoise}}
	case to.Range != nil && from.Range == nil:
		return []Remedy{{UseRange, choose.DescribeRange(*to.Range)}}
	case to.Family != "" && to.Family != from.Family:
		return []Remedy{{UseFamily, string(to.Family)}}
	case to.Trend != from.Trend:
		return []Remedy{{UseTrend, string(to.Trend)}}
	case !slices.Equal(to.LogInputs, from.LogInputs):
		var list strings.Builder                                    // as a line of CSV, since a name may hold a comma
		_ = csv.NewWriter(&list).WriteAll([][]string{to.LogInputs}) // a Builder cannot fail
		return []Remedy{{LogInputs, strings.TrimSuffix(list.String(), "\n")}}
	}
	remedies := []Remedy{{UseKernel, to.Kernel.String()}}
	for _, name := range slices.Sorted(maps.Keys(to.Start)) {
		if _, family, _ := model.SplitName(name); family == "period" {
			remedies = append(remedies, Remedy{WithStart, name + "=" + strconv.FormatFloat(to.Start[name], 'g', choose.PeriodDigits, 64)})
		}
	}
	return remedies
}
