package main

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit/gp"
)

// resultFlags say what to do with a fitted model.
type resultFlags struct {
	model, page string
	json        bool
}

func (f *resultFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&f.model, "output", "o", "", "save the model, which contains the training data, as `MODEL`")
	cmd.Flags().StringVar(&f.page, "report", "", "write a `PAGE` of plots, as one HTML file")
	jsonFlag(cmd, &f.json)
}

func (f *resultFlags) check(inputs ...string) error {
	switch {
	case f.json && (isStdout(f.model) || isStdout(f.page)) || isStdout(f.model) && isStdout(f.page):
		return usageError{errors.New("only one of -o, --report and --json can go to standard output")}
	case f.model != "" && f.page != "" && sameFile(f.model, f.page) && !isStream(f.model):
		return usageError{errors.New("-o and --report name the same file")}
	}
	if err := checkOutput(f.model, inputs...); err != nil {
		return err
	}
	return checkOutput(f.page, inputs...)
}

// deliver saves the model before anything else can fail, and then describes it.
func (f *resultFlags) deliver(cmd *cobra.Command, model *gp.Model, dropped int) error {
	if model.Record().Interrupted {
		return f.deliverInterrupted(cmd, model, dropped)
	}
	if f.model != "" {
		if err := writeOutput(cmd, f.model, model.Save); err != nil {
			return err
		}
	}
	if f.json {
		return printJSON(cmd, describeFit(model, dropped))
	}
	return f.printText(cmd, func(w io.Writer) error { return listParams(w, model) })
}

// deliverInterrupted does nothing slow, and leaves the files that were asked for alone.
func (f *resultFlags) deliverInterrupted(cmd *cobra.Command, model *gp.Model, dropped int) (err error) {
	if f.json {
		err = printJSON(cmd, describeFit(model, dropped))
	} else {
		err = f.printText(cmd, func(w io.Writer) error { return listParams(w, model) })
	}
	stopped := errors.New("interrupted: this is the best model so far, and the search is not finished")
	if f.model == "" || isStream(f.model) {
		return errors.Join(stopped, err)
	}
	extension := filepath.Ext(f.model)
	aside := strings.TrimSuffix(f.model, extension) + ".interrupted" + extension
	if failed := writeOutput(cmd, aside, model.Save); failed != nil {
		return errors.Join(stopped, err, failed)
	}
	return errors.Join(fmt.Errorf("%w; it is saved as %s, for --start-from", stopped, aside), err)
}

// printText writes to standard output, unless a file goes there.
func (f *resultFlags) printText(cmd *cobra.Command, write func(io.Writer) error) error {
	if isStdout(f.model) || isStdout(f.page) {
		return write(cmd.ErrOrStderr())
	}
	return writeOutput(cmd, "-", write)
}

func listParams(w io.Writer, model *gp.Model) error {
	columns, params := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0), model.Params()
	fmt.Fprintf(columns, "kernel\t%v\nnll\t%.6g\n", model.Options().Kernel, model.NLL())
	for _, name := range model.ParamNames() {
		fmt.Fprintf(columns, "%s\t%.4g\n", name, params[name])
	}
	return columns.Flush()
}

// fitJSON is the output of fit --json and merge --json.
type fitJSON struct {
	Target      string               `json:"target"`
	Inputs      []string             `json:"inputs"`
	Rows        int                  `json:"rows"`
	Dropped     int                  `json:"dropped"`
	Copies      int                  `json:"copies"`
	Kernel      string               `json:"kernel"`
	Ranking     []rankJSON           `json:"ranking,omitempty"`
	NLL         jsonFloat            `json:"nll"`
	Estimate    bool                 `json:"nll_is_estimate"`
	Neighbors   int                  `json:"neighbors,omitempty"`
	Params      map[string]jsonFloat `json:"params"`
	Evaluations int                  `json:"evaluations"`
	Interrupted bool                 `json:"interrupted,omitempty"`
}

type rankJSON struct {
	Kernel string    `json:"kernel"`
	NLL    jsonFloat `json:"nll"`
	Score  jsonFloat `json:"score"`
}

func describeFit(model *gp.Model, dropped int) fitJSON {
	o, record := model.Options(), model.Record()
	out := fitJSON{
		Target: o.Source.Target, Inputs: o.Names, Dropped: dropped, Copies: record.Copies, Kernel: o.Kernel.String(),
		NLL: jsonFloat(model.NLL()), Estimate: record.Terms > 0, Neighbors: record.Neighbors,
		Params: jsonParams(model.Params()), Evaluations: record.Evaluations, Interrupted: record.Interrupted,
	}
	out.Rows, _ = model.Dims()
	if record.Auto {
		for _, search := range record.Searches {
			out.Ranking = append(out.Ranking, rankJSON{search.Kernel, jsonFloat(search.Optima()[0].Best.NLL), jsonFloat(search.Score)})
		}
	}
	return out
}

func jsonParams(params gp.Params) map[string]jsonFloat {
	out := make(map[string]jsonFloat, len(params))
	for name, v := range params {
		out[name] = jsonFloat(v)
	}
	return out
}
