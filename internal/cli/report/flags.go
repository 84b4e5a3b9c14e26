package report

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/experts"
	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/internal/diagnose"
	"github.com/kernfit/kernfit/objective"
)

// flagOf names the flag of fit that takes each action.
var flagOf = map[diagnose.Action]string{
	diagnose.ChooseTarget:   "--target",
	diagnose.DropInput:      "--ignore",
	diagnose.DropValue:      "--missing",
	diagnose.ChooseInputs:   "--inputs",
	diagnose.TakeAsLabels:   "--categorical",
	diagnose.LogTarget:      "--transform",
	diagnose.LogInputs:      "--log-inputs",
	diagnose.UseFamily:      "--family",
	diagnose.UseRange:       "--range",
	diagnose.VaryNoise:      "--varying-noise",
	diagnose.WithStart:      "--start",
	diagnose.UseKernel:      "--kernel",
	diagnose.UseTrend:       "--mean",
	diagnose.UseExperts:     "--experts",
	diagnose.LearnNoise:     "--learn-noise",
	diagnose.FixParam:       "--fix",
	diagnose.BoundParam:     "--bound",
	diagnose.StartParam:     "--start",
	diagnose.Refit:          "--start-from",
	diagnose.MoreStarts:     "--restarts",
	diagnose.OtherMethod:    "--method",
	diagnose.KeepCopies:     "--keep-copies",
	diagnose.AllLengths:     "--all-lengths",
	diagnose.MoreNeighbors:  "--neighbors",
	diagnose.ExactInference: "--exact",
}

// Flags lists the arguments of fit that state a model, apart from those for its table.
func Flags(m kernfit.Model) (args []string) {
	add := func(given bool, words ...string) {
		if given {
			args = append(args, words...)
		}
	}
	o := m.Options()
	add(m.Record().Auto, flagOf[diagnose.UseKernel], "auto")
	add(!m.Record().Auto, flagOf[diagnose.UseKernel], o.Kernel.String())
	add(o.Trend != objective.ConstantTrend, flagOf[diagnose.UseTrend], string(o.Trend))
	add(o.LogTarget, flagOf[diagnose.LogTarget], "log")
	add(o.Family != "" && o.Family != objective.Gaussian, flagOf[diagnose.UseFamily], string(o.Family))
	if o.Range != nil {
		args = append(args, flagOf[diagnose.UseRange], exactBound(*o.Range))
	}
	for _, name := range o.LogInputs {
		args = append(args, flagOf[diagnose.LogInputs], listItem(name))
	}
	for _, name := range o.AllGroups() {
		args = append(args, "--group", name)
	}
	add(o.AllLengths, flagOf[diagnose.AllLengths])
	add(o.Exact, flagOf[diagnose.ExactInference])
	add(o.KeepCopies, flagOf[diagnose.KeepCopies])
	add(o.LearnNoise, flagOf[diagnose.LearnNoise])
	add(o.LeaveOneOut, "--leave-one-out")
	add(o.PlugIn, "--plug-in")
	add(o.Restricted, "--restricted")
	add(o.VaryingNoise, flagOf[diagnose.VaryNoise])
	args = appendNamed(args, flagOf[diagnose.FixParam], o.Fix, exact)
	args = appendNamed(args, flagOf[diagnose.BoundParam], o.Bounds, exactBound)
	args = appendNamed(args, "--prior", o.Priors, func(p objective.Prior) string { return exact(p.Median) + ":" + exact(p.LogSD) })
	args = appendNamed(args, flagOf[diagnose.StartParam], o.Start, exact)
	if mixture, ok := m.(*experts.Mixture); ok {
		add(mixture.Chosen(), flagOf[diagnose.UseExperts], "auto")
		add(!mixture.Chosen(), flagOf[diagnose.UseExperts], strconv.Itoa(mixture.Count()))
		add(mixture.Gate() != experts.TreeGate, "--gate", string(mixture.Gate()))
	}
	add(o.Neighbors > 0, flagOf[diagnose.MoreNeighbors], strconv.Itoa(o.Neighbors))
	add(o.Method.Name != "", flagOf[diagnose.OtherMethod], o.Method.Name)
	add(o.Restarts > 0, flagOf[diagnose.MoreStarts], strconv.Itoa(o.Restarts))
	add(o.Seed != 0, "--seed", strconv.FormatUint(o.Seed, 10))
	return args
}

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
			if last := len(flags) - 1; r.Action == diagnose.WithStart && last >= 0 {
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
func flagFor(r diagnose.Remedy) string {
	flag, value := flagOf[r.Action], shellWord(r.Value)
	switch r.Action {
	case diagnose.DropValue:
		return flag + "=" + value + " --drop-missing"
	case diagnose.DropInput, diagnose.TakeAsLabels:
		value = shellWord(listItem(r.Value))
	case diagnose.LogTarget:
		value = "log"
	case diagnose.FixParam, diagnose.StartParam:
		value += "=V"
	case diagnose.BoundParam:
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
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
