package report

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/kernfit/kernfit/internal/profile"
)

// Page writes the fits as one HTML page that needs no other file. Its size does
// not grow with the number of rows.
func Page(ctx context.Context, w io.Writer, subjects ...Subject) error {
	var docs []document
	for _, s := range subjects {
		doc, err := newFit(s).document(ctx)
		if err != nil {
			return err
		}
		docs = append(docs, doc)
	}
	return writeDocuments(w, docs)
}

func (f *fit) document(ctx context.Context) (document, error) {
	doc := document{Title: f.title(), Lead: f.lead(), Facts: f.headlines(), Findings: byCode(f.Findings, mostListed), AllClear: "No findings: the fit passed every check."}
	t := newTrainingView(f)
	var err error
	doc.Sections, err = t.drawings(ctx)
	if err != nil {
		return doc, err
	}
	if f.subject.Sensitivity != nil && len(t.inputs) > 1 {
		doc.Sections = append(doc.Sections, f.sensitivitySection())
	}
	if f.Validation.Score.Rows() > 0 {
		doc.Sections = append(doc.Sections, t.validationSection(), t.residuals())
	}
	facts := slices.Concat(f.overview(maxTableRows), f.choice(maxTableRows), f.scatter(), []fact{f.averaging()})
	doc.Sections = append(doc.Sections, section{
		Title: "The model",
		Note: "sigma_f is how far the function strays from its trend, noise how far an observation strays from the function, " +
			"and a length how far an input must move for the function to change much.",
		Tables: slices.DeleteFunc([]grid{listing(facts), f.hyperparameters(maxTableRows), f.trend().head(maxTableRows), f.ranking()}, grid.isEmpty),
	})
	if f.Starts > 0 {
		doc.Sections = append(doc.Sections, section{Title: "The search", Note: f.search() + ".", Figures: []figure{f.convergence()}})
	}
	return doc, nil
}

// isCurve reports whether the target depends on one input, and on no exposure or trials.
func (t *trainingView) isCurve() bool {
	return len(t.inputs) == 1 && t.opts.Exposure+t.opts.Trials == ""
}

// drawings shows what the model predicts: along its one input, or else on any map and as each input's effect.
func (t *trainingView) drawings(ctx context.Context) ([]section, error) {
	var sections []section
	var errs []error
	add := func(s section, err error) { sections, errs = append(sections, s), append(errs, err) }
	across, up, mappable := t.coordinates()
	switch {
	case t.isSeries():
		series, err := t.seriesSections()
		sections, errs = series, []error{err}
	case t.isCurve():
		add(t.curve(t.inputs[0]))
	case mappable:
		add(t.maps(across, up))
		fallthrough
	default:
		add(t.effects(ctx))
	}
	if t.mixture != nil {
		add(t.expertSection())
	}
	return sections, cmp.Or(errors.Join(errs...), ctx.Err())
}

func (t *trainingView) validationSection() section {
	s := section{Title: "How well it predicts", Note: "When " + t.leftOut() + ": " + t.blockScore() + "."}
	if t.isSeries() {
		s.Figures = []figure{t.backtest()}
	}
	if t.isBinary() {
		s.Figures = append(s.Figures, t.separation(), t.reliability())
	} else {
		s.Figures = append(s.Figures, t.predictedAgainstActual(), t.calibration())
	}
	return s
}

func (f *fit) title() string {
	if len(f.opts.Names) > 3 {
		return fmt.Sprintf("%s from %d inputs", f.target(), len(f.opts.Names))
	}
	return f.target() + " from " + inWords(f.opts.Names)
}

func (f *fit) lead() string {
	lead := "A Gaussian process with the " + f.opts.Kernel.String() + " kernel"
	if f.mixture != nil {
		lead = "A mixture of Gaussian processes: " + f.expertsInWords()
	}
	if f.scale == logarithmic {
		lead += ", on the log scale"
	}
	if observations := f.about().Words; observations != "" {
		lead += ", with " + observations
	}
	if f.predictsChance() {
		lead += fmt.Sprintf(". It predicts the chance of %q", f.class(1))
	}
	return lead + "."
}

func (f *fit) headlines() []fact {
	rows, _ := f.model.Dims()
	facts := []fact{{"Rows", strconv.Itoa(rows)}}
	if v := f.Validation; f.isBinary() && v.Score.Rows() > 0 {
		facts = append(facts, fact{"Left-out accuracy", percent(v.Score.Accuracy())}, fact{"Log loss", number(v.Score.NLPD())},
			fact{"Brier score", number(v.Score.Brier())})
	} else if v.Kind != profile.Rows && v.Score.Rows() > 0 {
		facts = append(facts, fact{"Validation RMSE", number(v.Score.RMSE())}, fact{"Inside 95% intervals", percent(v.Score.Coverage())},
			fact{"Leave-one-out RMSE", number(f.Score.RMSE())})
	} else if f.Score.Rows() > 0 {
		facts = append(facts, fact{"Leave-one-out RMSE", number(f.Score.RMSE())}, fact{"Leave-one-out R²", r2(f.R2)},
			fact{"Inside 95% intervals", percent(f.Score.Coverage())})
	}
	return facts
}
