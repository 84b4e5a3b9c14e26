package main

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"

	"github.com/kernfit/kernfit/tune"
)

// tableProblems reads the losses of real models that tables.py wrote to a folder.
// Regret is a share of the least loss in the table.
func tableProblems(folder string) (all []problem, err error) {
	for _, name := range []string{"svm-digits", "boost-diabetes", "net-cancer", "svm-diabetes", "boost-cancer", "net-digits"} {
		p, err := readTable(name, filepath.Join(folder, name+".csv"))
		if err != nil {
			return nil, err
		}
		all = append(all, p)
	}
	return all, nil
}

func readTable(name, path string) (problem, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return problem{}, err
	}
	rows, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
	if err != nil || len(rows) == 0 {
		return problem{}, fmt.Errorf("%s is no table of losses", path)
	}
	p, losses := problem{name: name, trials: 40, minimum: math.Inf(1)}, map[string]float64{}
	var index []float64
	for _, row := range rows {
		numbers := make([]float64, len(row))
		for j, cell := range row {
			numbers[j], err = strconv.ParseFloat(cell, 64)
			if err != nil {
				return problem{}, fmt.Errorf("%s: %w", path, err)
			}
		}
		loss := numbers[len(row)-1]
		index = numbers[:len(row)-1]
		losses[fmt.Sprint(index)], p.minimum = loss, min(p.minimum, loss)
	}
	// The last row is at the end of every grid. A grid of two is a choice of levels.
	for k, last := range index {
		param := tune.Param{Name: fmt.Sprint("x", k+1), High: last, Int: true}
		if last == 1 {
			param = tune.Param{Name: param.Name, Levels: []string{"a", "b"}}
		}
		p.params = append(p.params, param)
	}
	p.f, p.unit = func(x []float64) float64 { return losses[fmt.Sprint(x)] }, p.minimum
	return p, nil
}
