package report

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/experts"
	"github.com/kernfit/kernfit/objective"
)

// choice says what was chosen, what each part gained, and how to state that model.
func (f *fit) choice() []fact {
	if _, mixture := f.model.(*experts.Mixture); mixture { // which does not record what was chosen for it
		return nil
	}
	if !f.record.Chosen {
		return []fact{{"Chosen", "nothing: the model is as stated. Add --auto to choose the rest from the data"}}
	}
	var facts []fact
	for _, step := range f.record.Steps {
		why := fmt.Sprintf("nll lower by %.1f", step.Gain)
		if step.Gain == 0 {
			why = "as the target's values show"
		} else if step.Gain < 0 {
			why = "which validates far better"
		}
		facts = append(facts, fact{"", fmt.Sprintf("%s (%s)", step.Description, why)})
	}
	if facts == nil {
		facts = []fact{{"", "nothing more: no change clearly paid"}}
	}
	facts[0].Name = "Chosen"
	words := Flags(f.model)
	for i, word := range words {
		words[i] = ShellWord(word)
	}
	return append(facts, fact{"As flags", strings.Join(words, " ")})
}

// Flags lists the arguments of fit that state a model, apart from those for its table.
func Flags(m kernfit.Model) []string {
	o := m.Options()
	flags := []string{"--kernel", o.Kernel.String()}
	if m.Record().Auto {
		flags[1] = "auto"
	}
	value := func(name, v string, given bool) {
		if given {
			flags = append(flags, name, v)
		}
	}
	exact := func(v float64) string {
		return strings.ToLower(strings.TrimPrefix(strconv.FormatFloat(v, 'g', -1, 64), "+"))
	}
	value("--mean", string(o.Trend), o.Trend != objective.ConstantTrend)
	value("--transform", "log", o.LogTarget)
	value("--family", string(o.Family), o.Family != "" && o.Family != objective.Gaussian)
	if o.Range != nil {
		value("--range", exact(o.Range.Low)+":"+exact(o.Range.High), true)
	}
	for _, name := range o.LogInputs {
		value("--log-inputs", listItem(name), true)
	}
	value("--group", o.Group, o.Group != "")
	switches := map[string]bool{
		"--varying-noise": o.VaryingNoise, "--learn-noise": o.LearnNoise, "--restricted": o.Restricted, "--leave-one-out": o.LeaveOneOut,
		"--exact": o.Exact, "--keep-copies": o.KeepCopies, "--all-lengths": o.AllLengths, "--plug-in": o.PlugIn,
	}
	flags = append(flags, slices.DeleteFunc(slices.Sorted(maps.Keys(switches)), func(name string) bool { return !switches[name] })...)
	for _, name := range slices.Sorted(maps.Keys(o.Fix)) {
		value("--fix", name+"="+exact(o.Fix[name]), true)
	}
	for _, name := range slices.Sorted(maps.Keys(o.Bounds)) {
		value("--bound", name+"="+exact(o.Bounds[name].Low)+":"+exact(o.Bounds[name].High), true)
	}
	for _, name := range slices.Sorted(maps.Keys(o.Priors)) {
		value("--prior", name+"="+exact(o.Priors[name].Median)+":"+exact(o.Priors[name].LogSD), true)
	}
	for _, name := range slices.Sorted(maps.Keys(o.Start)) {
		value("--start", name+"="+exact(o.Start[name]), true)
	}
	if mixture, ok := m.(*experts.Mixture); ok {
		value("--experts", "auto", mixture.Chosen())
		value("--experts", strconv.Itoa(mixture.Count()), !mixture.Chosen())
		value("--gate", string(mixture.Gate()), mixture.Gate() != experts.TreeGate)
	}
	value("--neighbors", strconv.Itoa(o.Neighbors), o.Neighbors > 0)
	value("--method", o.Method.Name, o.Method.Name != "")
	value("--restarts", strconv.Itoa(o.Restarts), o.Restarts > 0)
	value("--seed", strconv.FormatUint(o.Seed, 10), o.Seed != 0)
	return flags
}
