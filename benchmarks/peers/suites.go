package main

import (
	"bytes"
	"context"
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// Ratios are held within this factor of 1, so that no one table decides a suite.
const mostRatio = 10

// suites sets kernfit's predictions beside the scores that DIR/peers.csv gives for each table.
func (b bench) suites() {
	const suite, table, peer, rmse, intervalScore, logLoss = 0, 1, 2, 3, 4, 6 // the file's columns
	heading("Suites, as ratios to the peer", "suite", "peer", "tables", "error", "interval score", "coverage", "tables under 0.85")
	run, model := b.command(), filepath.Join(b.scratch, "model.json")
	text, err := os.ReadFile(filepath.Join(b.data, "peers.csv"))
	check(err)
	for _, name := range []string{"everyday", "simulators", "small", "series", "m3", "classes"} {
		var errors, scores, coverages []float64
		rows := slices.DeleteFunc(records(text), func(row []string) bool { return row[suite] != name })
		for _, row := range rows {
			path := filepath.Join(b.data, name, row[table])
			run("fit", path+".train.csv", "-o", model)
			if row[logLoss] != "" {
				errors = append(errors, ratio(run("score", model, path+".test.csv").NLPD, number(row[logLoss])))
				continue
			}
			miss, score, coverage := b.scores(model, path+".test.csv")
			errors, scores = append(errors, ratio(miss, number(row[rmse]))), append(scores, ratio(score, number(row[intervalScore])))
			coverages = append(coverages, coverage)
		}
		narrow := floats.Count(func(coverage float64) bool { return coverage < 0.85 }, coverages)
		fmt.Printf("| %s | %s | %d | %.3f | %.3f | %.3f | %d |\n", name, rows[0][peer], len(rows),
			stat.GeometricMean(errors, nil), stat.GeometricMean(scores, nil), stat.Mean(coverages, nil), narrow)
	}
}

// scores returns the RMSE on a table, and the interval score and coverage of the 95% intervals.
func (b bench) scores(model, table string) (rmse, score, coverage float64) {
	const missPenalty = 2 / 0.05
	out, err := exec.CommandContext(context.Background(), filepath.Join(b.scratch, "kernfit"), "predict", model, table).Output()
	check(err)
	rows := records(out)
	mean, lower, n := slices.Index(rows[0], "mean"), slices.Index(rows[0], "lower"), float64(len(rows)-1)
	for _, row := range rows[1:] {
		y, low, high := number(row[mean-1]), number(row[lower]), number(row[lower+1])
		miss := y - number(row[mean])
		rmse += miss * miss / n
		score += (high - low + missPenalty*max(0, low-y, y-high)) / n
		if low <= y && y <= high {
			coverage += 1 / n
		}
	}
	return math.Sqrt(rmse), score, coverage
}

func ratio(own, peer float64) float64 { return min(max(own/peer, 1.0/mostRatio), mostRatio) }

func records(text []byte) [][]string {
	rows, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
	check(err)
	return rows
}

func number(cell string) float64 {
	v, err := strconv.ParseFloat(cell, 64)
	check(err)
	return v
}
