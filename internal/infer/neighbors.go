package infer

import (
	"context"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/internal/linalg"
	"github.com/kernfit/kernfit/internal/parallel"
	"github.com/kernfit/kernfit/internal/sample"
)

// neighbors is Vecchia's likelihood of what the global part leaves. A term factors
// the covariance of its neighbours and then of its own sites. The last pivots are
// their conditional standard deviations, and the last whitened rows are theirs.
type neighbors struct {
	*Process
	weights
	at    Point
	terms []*term // one for each worker
	lanes []*lane
}

// term is a factored neighbourhood.
type term struct {
	*System
	list        []int32 // of its sites
	all, own    linalg.Range
	*termSlopes // these are made when first needed
	*termInformation
}

// lane adds up a run of terms. The runs do not depend on the workers, and neither do the sums.
type lane struct {
	sums *linalg.Matrix
	rest sample.Scatter
	grad []float64
}

// columns counts those of [Y Z]: the features, the trend's functions and the target.
func (m *Process) columns() int { return m.Terms.Inducing + m.Set.Basis.Len() + 1 }

// sumSide is the side of a lane's matrix, which also serves for the information.
func (m *Process) sumSide() int { return max(m.columns(), m.Terms.Inducing+m.Derivatives()) }

// laneCount is as many as will keep the cores busy, or fewer if they are large.
func (m *Process) laneCount() int {
	const (
		most, least = 64, 4
		sitesEach   = 256
		floatsInAll = 1 << 22
	)
	side := m.sumSide()
	return min(most, (m.Terms.Sites+sitesEach-1)/sitesEach, max(least, floatsInAll/(side*side)))
}

func (m *Process) neighborBytes() uint64 {
	side, size := uint64(m.sumSide()+width), uint64(m.Terms.size()+width)
	return 8*(uint64(m.laneCount()+8)*side*side+16*size*(size+side)) + 4*uint64(m.Terms.Sites/m.Terms.Block)*size
}

// prepare finds the terms and makes room for them.
func (n *neighbors) prepare(ctx context.Context) error {
	if err := n.Terms.find(ctx); err != nil || n.lanes != nil {
		return err
	}
	if n.Terms.Inducing > 0 {
		n.inducing = n.newInducing(n.Terms.inducing)
	}
	for range min(n.laneCount(), len(n.Terms.lists)) {
		n.lanes = append(n.lanes, &lane{sums: linalg.NewMatrix(n.sumSide(), n.sumSide()), grad: make([]float64, n.Derivatives())})
	}
	return nil
}

// sum factors every term and visits it, and returns the sum of the lanes.
func (n *neighbors) sum(ctx context.Context, workers int, visit func(t *term, l *lane)) (*lane, error) {
	workers = min(workers, len(n.lanes))
	for len(n.terms) < workers {
		n.terms = append(n.terms, &term{System: n.newRemainder(n.Terms.size(), n.inducing)})
	}
	lists, side := n.Terms.lists, linalg.First(n.sumSide())
	err := parallel.For(ctx, workers, len(n.lanes), func(worker, at int) error {
		t, l := n.terms[worker], n.lanes[at]
		l.rest = sample.Scatter{}
		t.Move(n.at)
		l.sums.Clear(side, side)
		for i := at * len(lists) / len(n.lanes); i < (at+1)*len(lists)/len(n.lanes); i++ {
			if err := t.Factor(ctx, 1, lists[i]); err != nil {
				return err
			}
			own, _ := n.Terms.own(i)
			size := len(lists[i])
			t.all, t.own = linalg.First(size), linalg.Range{From: size - len(own), To: size}
			t.list = lists[i]
			visit(t, l)
		}
		t.trace(0, l.grad)
		return nil
	})
	if err != nil {
		n.terms = nil // they hold part of a sum
		return nil, err
	}
	total := n.lanes[0]
	for _, l := range n.lanes[1:] {
		total.sums.Add(l.sums)
		total.rest.Join(&l.rest)
		floats.Add(total.grad, l.grad)
	}
	return total, nil
}

func (n *neighbors) whiten(ctx context.Context, workers int, at Point, trend *Trend) (sample.Scatter, error) {
	n.at = at
	err := n.prepare(ctx)
	if err == nil && n.inducing != nil {
		err = n.move(ctx, workers, at)
	}
	if err != nil {
		return sample.Scatter{}, err
	}
	total, err := n.sum(ctx, workers, func(t *term, l *lane) {
		l.sums.SubUpper(t.whitened, t.whitened, n.columns(), t.own)
		l.rest.LogDet += t.Chol.LogDetFrom(t.own.From)
		addWithin(&l.rest, t.Observed[t.own.From:])
	})
	if err == nil {
		err = n.solve(ctx, workers, total.sums, trend, n.Ridge)
	}
	if err != nil {
		return sample.Scatter{}, err
	}
	if n.inducing != nil {
		total.rest.LogDet += n.precision.LogDet()
	}
	return total.rest, nil
}

func (n *neighbors) rows() int { return n.Terms.covered }
