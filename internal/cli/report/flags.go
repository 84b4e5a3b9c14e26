package report

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/experts"
	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/objective"
)

// flagOf names the flag of fit that takes each action.
var flagOf = map[gp.Action]string{
	gp.ChooseTarget:   "--target",
	gp.DropInput:      "--ignore",
	gp.ChooseInputs:   "--inputs",
	gp.TakeAsLabels:   "--categorical",
	gp.LogTarget:      "--transform log",
	gp.LogInputs:      "--log-inputs",
	gp.UseFamily:      "--family",
	gp.UseRange:       "--range",
	gp.VaryNoise:      "--varying-noise",
	gp.WithStart:      "--start",
	gp.WithChoice:     "--auto",
	gp.UseKernel:      "--kernel",
	gp.UseTrend:       "--mean",
	gp.UseExperts:     "--experts",
	gp.LearnNoise:     "--learn-noise",
	gp.FixParam:       "--fix",
	gp.BoundParam:     "--bound",
	gp.StartParam:     "--start",
	gp.Refit:          "--start-from",
	gp.MoreStarts:     "--restarts",
	gp.OtherMethod:    "--method",
	gp.KeepCopies:     "--keep-copies",
	gp.AllLengths:     "--all-lengths",
	gp.MoreNeighbors:  "--neighbors",
	gp.ExactInference: "--exact",
}

// Flags lists the arguments of fit that state a model, apart from those for its table.
func Flags(m kernfit.Model) (args []string) {
	add := func(given bool, words ...string) {
		if given {
			args = append(args, words...)
		}
	}
	o := m.Options()
	add(m.Record().Auto, flagOf[gp.UseKernel], "auto")
	add(!m.Record().Auto, flagOf[gp.UseKernel], o.Kernel.String())
	add(o.Trend != objective.ConstantTrend, flagOf[gp.UseTrend], string(o.Trend))
	add(o.LogTarget, "--transform", "log")
	add(o.Source.ClassOf != "", flagOf[gp.UseFamily], "classes")
	add(o.Family != "" && o.Family != objective.Gaussian && o.Source.ClassOf == "", flagOf[gp.UseFamily], string(o.Family))
	if o.Range != nil {
		args = append(args, flagOf[gp.UseRange], exactBound(*o.Range))
	}
	for _, name := range o.LogInputs {
		args = append(args, flagOf[gp.LogInputs], listItem(name))
	}
	for _, name := range o.AllGroups() {
		args = append(args, "--group", name)
	}
	add(o.Time != "", "--time", o.Time)
	add(o.AverageKernels && isAveraged(m), "--average-kernels")
	add(o.Exposure != "", "--exposure", o.Exposure)
	add(o.Trials != "", "--trials", o.Trials)
	add(o.AllLengths, flagOf[gp.AllLengths])
	add(o.Exact, flagOf[gp.ExactInference])
	add(o.KeepCopies, flagOf[gp.KeepCopies])
	add(o.LearnNoise, flagOf[gp.LearnNoise])
	add(o.LeaveOneOut, "--leave-one-out")
	add(o.PlugIn, "--plug-in")
	add(o.Restricted, "--restricted")
	add(o.VaryingNoise, flagOf[gp.VaryNoise])
	if m.Record().Chosen {
		o.Fix, o.Start, o.Restarts = withPeriods(o.Fix, m.Params()), nil, 0
	}
	args = appendNamed(args, flagOf[gp.FixParam], o.Fix, exact)
	args = appendNamed(args, flagOf[gp.BoundParam], o.Bounds, exactBound)
	args = appendNamed(args, "--prior", o.Priors, func(p objective.Prior) string { return exact(p.Median) + ":" + exact(p.LogSD) })
	args = appendNamed(args, flagOf[gp.StartParam], o.Start, exact)
	if mixture, ok := m.(*experts.Mixture); ok {
		add(mixture.Chosen(), flagOf[gp.UseExperts], "auto")
		add(!mixture.Chosen(), flagOf[gp.UseExperts], strconv.Itoa(mixture.Count()))
		add(mixture.Gate() != experts.TreeGate, "--gate", string(mixture.Gate()))
	}
	add(o.Neighbors > 0, flagOf[gp.MoreNeighbors], strconv.Itoa(o.Neighbors))
	add(o.Method.Name != "", flagOf[gp.OtherMethod], o.Method.Name)
	add(o.Restarts > 0, flagOf[gp.MoreStarts], strconv.Itoa(o.Restarts))
	add(o.Seed != 0, "--seed", strconv.FormatUint(o.Seed, 10))
	return args
}

// isAveraged reports whether a model may predict from draws of its hyperparameters.
func isAveraged(m kernfit.Model) bool {
	one, ok := m.(*gp.Model)
	if !ok {
		return true
	}
	draws, _, _ := one.Draws(context.Background()) // the diagnosis has drawn them
	return draws > 0
}

// withPeriods also fixes each period where the choice found it, since a plain search may not.
func withPeriods(fixed, params gp.Params) gp.Params {
	all := gp.Params{}
	for name, v := range params {
		position, role, _ := model.SplitName(name)
		if role == "period" && fixed[role] == 0 && fixed[position+role] == 0 && fixed[strings.TrimPrefix(name, position)] == 0 {
			all[name], _ = strconv.ParseFloat(strconv.FormatFloat(v, 'g', periodDigits, 64), 64)
		}
	}
	maps.Copy(all, fixed)
	return all
}

// periodDigits keep a thousand cycles in step.
const periodDigits = 6

// appendNamed gives a flag once for each NAME=VALUE.
func appendNamed[V any](args []string, flag string, values map[string]V, spell func(V) string) []string {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		args = append(args, flag, name+"="+spell(values[name]))
	}
	return args
}

// exact spells a number so that a flag reads it back unchanged.
func exact(v float64) string {
	return strings.ToLower(strings.TrimPrefix(strconv.FormatFloat(v, 'g', -1, 64), "+"))
}

func exactBound(b objective.Bound) string { return exact(b.Low) + ":" + exact(b.High) }

// WithFlags returns findings whose messages end with their remedies, as flags.
func WithFlags(findings []gp.Finding) []gp.Finding {
	spelled := make([]gp.Finding, len(findings))
	for i, f := range findings {
		var flags []string
		for _, r := range f.Remedies {
			if last := len(flags) - 1; (r.Action == gp.WithStart || r.Action == gp.WithChoice) && last >= 0 {
				flags[last] += " " + flagFor(r)
			} else {
				flags = append(flags, flagFor(r))
			}
		}
		if len(flags) > 0 {
			f.Message = strings.TrimSuffix(f.Message, ".") + " (" + strings.Join(flags, ", or ") + ")."
		}
		spelled[i] = f
	}
	return spelled
}

// flagFor spells a remedy for a shell. Capitals stand for what the user must supply.
func flagFor(r gp.Remedy) string {
	flag, value := flagOf[r.Action], shellWord(r.Value)
	switch r.Action {
	case gp.DropInput, gp.TakeAsLabels:
		value = shellWord(listItem(r.Value))
	case gp.FixParam, gp.StartParam:
		value += "=V"
	case gp.BoundParam:
		value += "=LO:HI"
	}
	return strings.TrimSpace(flag + " " + value)
}

// listItem quotes a name, if a flag that takes a list would split it.
func listItem(name string) string {
	if !strings.ContainsAny(name, `,"`) {
		return name
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

// shellWord quotes text, if a shell would not take it as one plain word.
func shellWord(text string) string {
	if plain, _ := regexp.MatchString(`^[\w.,:=/+-]*$`, text); plain {
		return text
	}
	quote := func(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
	if printable(text) == text {
		return quote(text)
	}
	// What cannot be shown is spelled in octal, which printf reads in every shell.
	var spelled strings.Builder
	for _, b := range []byte(text) {
		if b < ' ' || b > '~' || b == '\\' {
			fmt.Fprintf(&spelled, `\0%03o`, b)
		} else {
			spelled.WriteByte(b)
		}
	}
	return `"$(printf %b ` + quote(spelled.String()) + `)"`
}
