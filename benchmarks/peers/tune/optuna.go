package main

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"

	"github.com/kernfit/kernfit/tune"
)

//go:embed sampler.py
var script string

// optuna is a Python process that asks this one for values, so that both
// optimisers see the very same functions.
type optuna struct {
	sampler string
	process *exec.Cmd
	in      io.WriteCloser
	out     *json.Decoder
}

func startOptuna(python, sampler string) (*optuna, error) {
	process := exec.Command(python, "-c", script)
	process.Stderr = os.Stderr
	in, err := process.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := process.StdoutPipe()
	if err != nil {
		return nil, err
	}
	return &optuna{sampler, process, in, json.NewDecoder(out)}, process.Start()
}

func (o *optuna) stop() {
	_ = o.in.Close()
	_ = o.process.Wait() // a failure has shown itself in an answer
}

// minimize recommends nothing, since Optuna takes the best values seen.
func (o *optuna) minimize(p problem, seed uint64, f func([]float64) []float64) ([]float64, float64, error) {
	in := json.NewEncoder(o.in)
	err := in.Encode(struct {
		Sampler                         string
		Params                          []tune.Param
		Objectives, Constraints, Trials int
		Seed                            uint64
	}{o.sampler, p.params, p.objectives(), len(p.constraints), p.trials, seed})
	for err == nil {
		var answer struct {
			X       []float64
			Seconds float64 // only in the last
		}
		err = o.out.Decode(&answer)
		if err != nil {
			break
		}
		if answer.X == nil {
			return nil, answer.Seconds, nil
		}
		err = in.Encode(f(answer.X))
	}
	return nil, 0, fmt.Errorf("talking to Optuna: %w", err)
}
