// Package table reads CSV and the like as the kernfit command does, with labels, dates and gaps.
//
//	data, err := table.Read(file, table.Format{}, table.Columns{Target: "yield"})
//	model, err := kernfit.Fit(ctx, data.X, data.Y, data.Options)
//	points, err := table.ReadPoints(newFile, table.Format{}, model.Options())
//	pred, err := model.Predict(points.X)
//
// Errors name the line and the column. Where they mention a flag of the command, the field
// of that name in Format or Columns does the same.
package table

import (
	"errors"
	"io"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/gp"
	reader "github.com/kernfit/kernfit/internal/cli/table"
	"github.com/kernfit/kernfit/internal/mirror"
)

// Format settles what a file leaves ambiguous. The zero value detects everything.
type Format struct {
	Delimiter string   // comma, semicolon, tab, space or pipe
	Decimal   string   // point or comma
	DateOrder string   // dmy, mdy or ymd
	Skip      int      // lines to pass over at the top
	Header    bool     // the first row holds the column names
	NoHeader  bool     // the first row holds data
	Missing   []string // more spellings of a missing value, which a model remembers
}

// Columns chooses what to read. By default the last column is the target, and all the others
// but identifiers are inputs.
type Columns struct {
	Target            string
	Inputs, Ignore    []string
	Categorical       []string // inputs whose cells are labels, even if they are numbers
	Groups            []string // labels whose rows share an offset
	NoiseVar, NoiseSD string   // each row's known noise, as one or the other
	Exposure, Trials  string   // as in gp.Options
	Classes           bool     // the target is classes, even if they are numbers
	ExactLevels       bool     // labels such as Aa and aa are meant to differ
	DropMissing       bool     // leave out rows with a gap in an input
}

// Training is a table that is ready for kernfit.Fit, or for kernfit.FitClasses if it has Labels.
type Training struct {
	// X has an index for a label, days since 1970 for a date, and NaN for a gap.
	X *mat.Dense
	// Y is the target. For two classes it is 0 and 1, and for more it is nil.
	Y []float64
	// Labels is the target, if that is classes.
	Labels []string
	// Options describes the columns. Add to it whatever you state of the model.
	Options gp.Options
	// Lines has the line in the file of each row.
	Lines []int
	// Notes say which rows and columns were left out, and which rows have gaps.
	Notes []string
}

// Read reads a whole table. A row without a target is left out.
func Read(src io.Reader, format Format, columns Columns) (*Training, error) {
	selection := mirror.Of[reader.Selection](columns)
	if columns.Classes {
		selection.Holds = reader.Classes
	}
	read, err := reader.ReadTraining(src, reader.Format(format), selection)
	if err != nil {
		return nil, err
	}
	t := &Training{
		X: mat.NewDense(len(read.Y), len(read.Inputs), read.X), Y: read.Y, Options: read.Options(gp.Options{Trials: columns.Trials}),
		Lines: read.Lines, Notes: append(read.LeftOut(), read.List()...),
	}
	if read.Classes == nil {
		return t, nil
	}
	t.Options.Family = gp.Binary
	for _, class := range read.Y {
		t.Labels = append(t.Labels, read.Classes[int(class)])
	}
	if len(read.Classes) > 2 {
		t.Y = nil
	}
	return t, nil
}

// Points is rows at which to predict. Its fields are as in Training.
type Points struct {
	X *mat.Dense
	// NoiseVar is for gp.Predictor's PredictTo. It is nil unless the table has the model's column of noise.
	NoiseVar []float64
	Lines    []int
	Notes    []string
}

// ReadPoints finds a model's inputs by name, given its Options. No row is left out, and a label
// that the model has not seen is a new level.
func ReadPoints(src io.Reader, format Format, model gp.Options) (*Points, error) {
	if len(model.Names) == 0 {
		return nil, errors.New("the options name no inputs: pass those of a fitted model")
	}
	rows, err := reader.OpenPoints(src, reader.Format(format), reader.SchemaOf(model), reader.PointOptions{KeepBlanks: true})
	if err != nil {
		return nil, err
	}
	all, err := rows.Next(math.MaxInt32)
	if errors.Is(err, io.EOF) {
		return nil, errors.New("the table has no rows")
	}
	if err != nil {
		return nil, err
	}
	return &Points{mat.NewDense(len(all.Lines), len(model.Names), all.X), all.NoiseVar, all.Lines, rows.Notes().List()}, nil
}
