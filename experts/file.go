package experts

import (
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"

	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/internal/fit"
	"github.com/kernfit/kernfit/internal/modelfile"
	"github.com/kernfit/kernfit/internal/parallel"
	"github.com/kernfit/kernfit/internal/sample"
)

// Save writes the mixture, with its training data, as one JSON document.
func (m *Mixture) Save(w io.Writer) error {
	saved := &modelfile.Mixture{Gate: string(m.Gate()), MixtureRecord: m.record}
	if tree, ok := m.gate.(*node); ok {
		saved.Tree = new(tree.snapshot())
	}
	for _, e := range m.experts {
		one, err := e.fitted().Snapshot()
		if err != nil {
			return err
		}
		saved.Experts = append(saved.Experts, modelfile.Expert{Rows: e.Rows, GP: one})
	}
	return modelfile.Write(w, modelfile.File{Kind: modelfile.KindMixture, Mixture: saved})
}

func (n *node) snapshot() (saved modelfile.Node) {
	if c := n.cut; c != nil {
		saved.Cut = &modelfile.Cut{Column: c.column, Threshold: c.threshold, Width: c.width, Fringe: c.fringe, Second: c.second}
	}
	for _, part := range n.parts {
		saved.Parts = append(saved.Parts, part.snapshot())
	}
	return saved
}

// Load reads a mixture that Save wrote. kernfit.Load reads a model of any kind.
// A model with code of your own needs that again: see gp.Code.
func Load(r io.Reader, code ...gp.Code) (*Mixture, error) {
	file, err := modelfile.Read(r, modelfile.KindMixture)
	if err != nil {
		return nil, err
	}
	saved := file.Mixture
	if err := checkExperts(saved); err != nil {
		return nil, modelfile.Damaged(err)
	}
	tree, err := restoreGate(saved)
	if err != nil {
		return nil, modelfile.Damaged(err)
	}
	experts := make([]Expert, len(saved.Experts))
	if err := parallel.For(context.Background(), parallel.Cores(0), len(experts), func(_, k int) error {
		one, err := fit.Restore(saved.Experts[k].GP, modelfile.Supplied(code)...)
		if err != nil {
			return fmt.Errorf("expert %d: %w", k+1, err)
		}
		experts[k] = publish(one, saved.Experts[k].Rows)
		return nil
	}); err != nil {
		return nil, err
	}
	m := assemble(experts, tree, saved.MixtureRecord, 0)
	all := m.data()
	for k, e := range saved.Experts {
		own, data := subset(all, e.Rows), experts[k].fitted().Set.WithGaps()
		if !sample.Same(own.X, data.X) || !slices.Equal(own.Y, data.Y) || !slices.Equal(own.NoiseVar, data.NoiseVar) {
			return nil, modelfile.Damaged(fmt.Errorf("expert %d and another differ about the rows of the table", k+1))
		}
	}
	return m, nil
}

// checkExperts sees that the experts model the same columns, and hold every row between them.
func checkExperts(saved *modelfile.Mixture) error {
	if saved == nil || len(saved.Experts) == 0 {
		return errors.New("it holds no experts")
	}
	if saved.Copies < 0 || saved.Evaluations < 0 {
		return errors.New("it has a negative number of copies or evaluations")
	}
	var held []int
	for k, e := range saved.Experts {
		switch first := saved.Experts[0].GP; {
		case e.GP == nil:
			return fmt.Errorf("expert %d holds no model", k+1)
		case !reflect.DeepEqual(e.GP.Columns, first.Columns) || e.GP.Settings.LogTarget != first.Settings.LogTarget:
			return fmt.Errorf("experts 1 and %d model different columns", k+1)
		case len(e.Rows) == 0 || len(e.Rows) != len(e.GP.Data.Y) || !slices.IsSorted(e.Rows) || len(slices.Compact(slices.Clone(e.Rows))) != len(e.Rows):
			return fmt.Errorf("expert %d does not number its %d rows in rising order", k+1, len(e.GP.Data.Y))
		}
		held = append(held, e.Rows...)
	}
	slices.Sort(held)
	held = slices.Compact(held)
	if held[0] != 0 || held[len(held)-1] != len(held)-1 {
		return fmt.Errorf("the experts' rows are not numbered from 0 to %d", len(held)-1)
	}
	return nil
}

// restoreGate returns the tree, which is nil under the centroid gate.
func restoreGate(saved *modelfile.Mixture) (*node, error) {
	columns := saved.Experts[0].GP.Columns
	switch {
	case Gate(saved.Gate) == CentroidGate && saved.Tree == nil && len(columns.Levels) == 0:
		return nil, nil
	case Gate(saved.Gate) != TreeGate || saved.Tree == nil:
		return nil, fmt.Errorf("its gate %q is unknown, or does not suit its contents", saved.Gate)
	}
	tree, err := restoreNode(*saved.Tree, columns)
	if err != nil {
		return nil, err
	}
	if leaves := len(tree.leaves(nil)); leaves != len(saved.Experts) {
		return nil, fmt.Errorf("its gate weighs %d experts, and it holds %d", leaves, len(saved.Experts))
	}
	return tree, nil
}

func restoreNode(saved modelfile.Node, columns modelfile.Columns) (*node, error) {
	n := &node{}
	if c := saved.Cut; c != nil {
		if len(saved.Parts) != 2 || c.Column < even || c.Column >= len(columns.Inputs) {
			return nil, fmt.Errorf("its gate cuts input %d of %d into %d parts", c.Column, len(columns.Inputs), len(saved.Parts))
		}
		n.cut = &cut{column: c.Column, threshold: c.Threshold, width: c.Width, fringe: c.Fringe}
		if c.Column != even {
			name := columns.Inputs[c.Column]
			if levels := len(columns.Levels[name]); len(c.Second) != levels || levels == 0 && c.Width <= 0 {
				return nil, fmt.Errorf("its gate's cut of input %q has no width, or the wrong levels", name)
			}
			n.cut.second = append(n.cut.second, c.Second...)
		}
	}
	for _, part := range saved.Parts {
		restored, err := restoreNode(part, columns)
		if err != nil {
			return nil, err
		}
		n.parts = append(n.parts, restored)
	}
	return n, nil
}
