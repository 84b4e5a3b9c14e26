package benchmarks

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernfit/kernfit/restarts"
)

// Serve evaluates the problems for an optimiser in another process, until r ends.
// It answers each JSON request {"problem": NAME, "x": [...], "gradient": true} with
// one line {"value": F, "gradient": [...]}. The gradient is given only if it is asked
// for, and if the value is finite. A number that is not finite is null. A request
// that is not valid, or is outside the bounds, is an error.
func Serve(ctx context.Context, problems []Problem, r io.Reader, w io.Writer) error {
	if err := errors.Join(checkProblems(problems), distinctNames(problems)); err != nil {
		return err
	}
	s := server{problems: problems, current: -1}
	defer s.release()
	decoder, encoder := json.NewDecoder(r), json.NewEncoder(w)
	decoder.DisallowUnknownFields()
	for n := 1; decoder.More(); n++ {
		var q request
		if err := decoder.Decode(&q); err != nil {
			return fmt.Errorf("request %d: %w", n, err)
		}
		a, err := s.answer(ctx, q)
		if err != nil {
			return fmt.Errorf("request %d: %w", n, err)
		}
		if err := encoder.Encode(a); err != nil {
			return err
		}
	}
	// More is also false at a stray bracket, and after a failure to read.
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return fmt.Errorf("after the last request: %w", err)
	}
	return nil
}

type request struct {
	Problem  string    `json:"problem"`
	X        []float64 `json:"x"`
	Gradient bool      `json:"gradient"`
}

type answer struct {
	Value    number   `json:"value"`
	Gradient []number `json:"gradient,omitempty"`
}

// server holds one job at a time, since a job may hold much memory.
type server struct {
	problems []Problem
	current  int // the problem of job
	job      restarts.Job
}

func (s *server) release() {
	if s.job.Done != nil {
		s.job.Done()
	}
}

func (s *server) answer(ctx context.Context, q request) (answer, error) {
	at := slices.IndexFunc(s.problems, func(p Problem) bool { return p.Name == q.Problem })
	if at < 0 {
		return answer{}, fmt.Errorf("there is no problem named %q", q.Problem)
	}
	p := s.problems[at]
	if at != s.current {
		s.release()
		s.current, s.job = at, p.firstJob(ctx)
	}
	if err := s.check(p, q); err != nil {
		return answer{}, err
	}
	f := s.job.Problem.Func(slices.Clone(q.X))
	a := answer{Value: number(f * p.unit())}
	if q.Gradient && finite(f) {
		grad := make([]float64, len(q.X))
		s.job.Problem.Grad(grad, q.X)
		floats.Scale(p.unit(), grad)
		a.Gradient = numbers(grad)
	}
	if s.job.Problem.Status != nil {
		if _, err := s.job.Problem.Status(); err != nil {
			return answer{}, err
		}
	}
	return a, ctx.Err()
}

func (s *server) check(p Problem, q request) error {
	switch {
	case len(s.job.Starts) == 0 || s.job.Problem.Func == nil:
		return fmt.Errorf("%q needs a start and a Func", p.Name)
	case len(q.X) != len(s.job.Starts[0]):
		return fmt.Errorf("%q has %d coordinates, not %d", p.Name, len(s.job.Starts[0]), len(q.X))
	case q.Gradient && s.job.Problem.Grad == nil:
		return fmt.Errorf("%q has no gradient", p.Name)
	}
	for i, v := range q.X {
		if i < len(p.Lower) && v < p.Lower[i] || i < len(p.Upper) && v > p.Upper[i] {
			return fmt.Errorf("coordinate %d of %q is %v, which is outside its bounds", i, p.Name, v)
		}
	}
	return nil
}
