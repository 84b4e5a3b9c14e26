package experts

import (
	"context"
	"math"
	"slices"

	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/internal/mirror"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/observe"
	"github.com/kernfit/kernfit/internal/parallel"
	"github.com/kernfit/kernfit/internal/sample"
)

// LeaveOneOut predicts each training row from the others, at the mixture's
// parameters, boundaries and gate. It skips a row that no expert can predict.
func (m *Mixture) LeaveOneOut(ctx context.Context) (*gp.LeftOut, error) {
	held, err := m.leftOut(ctx)
	return mirror.Of[*gp.LeftOut](held), err
}

func (m *Mixture) leftOut(ctx context.Context) (*model.LeftOut, error) {
	all := m.data()
	var members []member
	for _, c := range m.gate.route(all) {
		e := m.experts[c.expert]
		members = append(members, member{newExpert(ctx, e.fitted(), sample.Indices(e.Rows)), c})
	}
	return leaveOut(ctx, parallel.Cores(m.workers), all, sample.Sequence(m.rows), members)
}

// member is an expert, and its weight at some points.
type member struct {
	*expert
	claim
}

// leaveOut mixes the members' predictions of points, which are the given rows of
// the table. An expert that holds a row predicts it from its other rows. The
// result's Rows index the points.
func leaveOut(ctx context.Context, workers int, points sample.Rows, rows []int32, members []member) (*model.LeftOut, error) {
	shares := make([]observe.Share, 2*len(members))
	if err := parallel.For(ctx, workers, len(members), func(_, k int) (err error) {
		shares[2*k], shares[2*k+1], err = members[k].predictLeftOut(points, rows)
		return err
	}); err != nil {
		return nil, err
	}
	shares = slices.DeleteFunc(shares, func(s observe.Share) bool { return s.Prediction == nil })
	total := make([]float64, len(rows))
	for _, s := range shares {
		for at, i := range s.Points {
			total[i] += s.Weights[at]
		}
	}
	out, place := &model.LeftOut{}, make([]int, len(rows))
	for i, weight := range total {
		place[i] = len(out.Rows)
		if weight > 0 {
			out.Rows, out.Y = append(out.Rows, i), append(out.Y, points.Y[i])
		}
	}
	for _, s := range shares {
		for at, i := range s.Points {
			s.Points[at], s.Weights[at] = place[i], s.Weights[at]/total[i]
		}
	}
	observe.Mix(&out.Prediction, len(out.Rows), shares)
	return out, nil
}

// predictLeftOut predicts the member's points: those of its own rows that it can leave
// out, and the others.
func (w member) predictLeftOut(points sample.Rows, rows []int32) (own, others observe.Share, err error) {
	asked := map[int]int{} // a place in the claim, by row of the expert
	for at, i := range w.points {
		if row, held := slices.BinarySearch(w.rows, rows[i]); held {
			asked[row] = at
		} else {
			others.Points, others.Weights = append(others.Points, i), append(others.Weights, w.weights[at])
		}
	}
	if len(asked) > 0 {
		held, err := w.leftOut()
		if err != nil {
			return own, others, err
		}
		own.Prediction = &observe.Prediction{}
		observe.Keep(own.Prediction, &held.Prediction, func(j int) bool {
			at, ok := asked[held.Rows[j]]
			if ok {
				own.Points, own.Weights = append(own.Points, w.points[at]), append(own.Weights, w.weights[at])
			}
			return ok
		})
	}
	if len(others.Points) > 0 {
		others.Prediction, err = predict(w.Model, subset(points, others.Points))
	}
	return own, others, err
}

// densities returns the log density of each row under the mixture of a node,
// with that row left out. It is NaN if nothing is left to predict from.
func (f *fitter) densities(n *node, rows []int32) ([]float64, error) {
	defer f.take(1)()
	points := f.Select(rows)
	var members []member
	n.descend(points, everyPoint(len(rows)), func(leaf *node, c claim) { members = append(members, member{leaf.leaf, c}) })
	held, err := leaveOut(f.ctx, 1, points, rows, members)
	if err != nil {
		return nil, err
	}
	densities := slices.Repeat([]float64{math.NaN()}, len(rows))
	for i, point := range held.Rows {
		densities[point] = held.LogDensity(i, held.Y[i])
	}
	return densities, nil
}
