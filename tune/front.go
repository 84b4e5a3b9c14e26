package tune

import (
	"context"
	"slices"
)

// Front returns the feasible trials that no other feasible trial matches in every
// objective and beats in one, by their first objective from the best. Of equal
// trials it lists one. It goes by the values seen or, where repeated trials show
// noise and a model can be fitted, by their Means.
func (s *Study) Front() []Trial {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sort()
	feasible, _, err := s.recommendable(context.Background())
	if err != nil {
		feasible = where(s.succeeded, isFeasible)
	}
	points := make([][]float64, len(feasible))
	for i, t := range feasible {
		points[i] = pick(t.scores, s.goals.objectives)
	}
	var front []Trial
	for _, i := range undominated(points) {
		front = append(front, feasible[i].clone())
	}
	return front
}

// lexical returns the indices of the points in lexical order.
func lexical(points [][]float64) []int {
	order := make([]int, len(points))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return slices.Compare(points[a], points[b]) })
	return order
}

// undominated returns the indices of the Pareto front, in lexical order of the points.
func undominated(points [][]float64) (front []int) {
	for _, i := range lexical(points) {
		if !slices.ContainsFunc(front, func(earlier int) bool { return covers(points[earlier], points[i]) }) {
			front = append(front, i)
		}
	}
	return front
}

// covers reports whether a is nowhere above b.
func covers(a, b []float64) bool {
	for j := range a {
		if a[j] > b[j] {
			return false
		}
	}
	return true
}
