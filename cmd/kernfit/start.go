package main

import (
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/experts"
	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/internal/fit"
	"github.com/kernfit/kernfit/internal/kind"
	"github.com/kernfit/kernfit/internal/mirror"
	"github.com/kernfit/kernfit/internal/model"
)

// loadStart reads the models of --start-from, if that is given.
func (f *modelFlags) loadStart(cmd *cobra.Command) ([]kernfit.Target, error) {
	if f.startFrom == "" {
		return nil, nil
	}
	return loadTargets(cmd, f.startFrom)
}

// startingModel picks the one of them, if any, from which a target starts.
func startingModel(earlier []kernfit.Target, target string) (kernfit.Model, error) {
	switch len(earlier) {
	case 0:
		return nil, nil
	case 1:
		return earlier[0].Model, nil
	}
	t, err := targetNamed(earlier, target)
	return t.Model, err
}

// adopt takes from the model of --start-from, if that was chosen, the structure that no flag supplies.
func (f *modelFlags) adopt(cmd *cobra.Command, earlier kernfit.Model) {
	if !earlier.Record().Chosen {
		return
	}
	f.adopted = earlier.Record()
	f.options.LogTarget = f.transform == "log"
	f.options = withStructure(f.options, earlier.Options(), cmd.Flags().Changed)
	if f.options.LogTarget {
		f.transform = "log"
	}
}

// recordAdopted marks a model as chosen if its structure came from one, so that the next refit also keeps it.
func (f *modelFlags) recordAdopted(m *gp.Model) *gp.Model {
	if !f.adopted.Chosen {
		return m
	}
	fitted := *mirror.Inside(m)
	fitted.History.Chosen, fitted.History.Steps = true, mirror.Of[[]fit.Step](f.adopted.Steps)
	return mirror.Wrap[gp.Model](&fitted)
}

// startFrom completes o.Start from the model at path.
func startFrom(cmd *cobra.Command, path string, model kernfit.Model, o gp.Options) gp.Params {
	earlier := startingParams(cmd, path, model)
	if dropped := dropUnknown(earlier, o); len(dropped) > 0 {
		notef(cmd, "this model has no %s, so --start-from leaves that out", strings.Join(dropped, ", "))
	}
	return overridden(earlier, o.Start)
}

// startingParams returns the parameters of a saved model, or of its largest expert.
func startingParams(cmd *cobra.Command, path string, model kernfit.Model) gp.Params {
	if k := model.Options().Kernel; kind.Of(k) != kind.SE && !cmd.Flags().Changed("kernel") && !model.Record().Chosen {
		notef(cmd, "--start-from takes only parameters: for the kernel of %s, add --kernel %q", inputName(path), k)
	}
	if mixture, ok := model.(*experts.Mixture); ok {
		notef(cmd, "%s is a mixture, so the start is the parameters of its largest expert", inputName(path))
		model = slices.MaxFunc(mixture.Experts(), func(a, b experts.Expert) int { return len(a.Rows) - len(b.Rows) }).Model
	}
	return model.Params()
}

// dropUnknown deletes and lists the parameters that o's model lacks, so that a
// model of other inputs or another kernel can still give a start.
func dropUnknown(params gp.Params, o gp.Options) (dropped []string) {
	spec := model.SpecOf(o)
	names, err := spec.ParamNames()
	if err != nil {
		return nil // the fit reports it
	}
	known := map[string]bool{}
	for _, name := range names {
		known[name], known[withoutPosition(name)] = true, true
	}
	for _, name := range slices.Sorted(maps.Keys(params)) {
		// A shared length has no column in its name, and addresses every column.
		if !known[name] && name != "length" {
			dropped = append(dropped, name)
			delete(params, name)
		}
	}
	return dropped
}

func withoutPosition(name string) string {
	position, _, _ := model.SplitName(name)
	return name[len(position):]
}

// overridden replaces a model's parameters by the given ones. Its full names
// would otherwise win over a given "length" or "k2.length".
func overridden(params, given gp.Params) gp.Params {
	for short := range given {
		maps.DeleteFunc(params, func(full string, _ float64) bool {
			return strings.HasPrefix(full, short+".") || strings.HasPrefix(withoutPosition(full)+".", short+".")
		})
	}
	maps.Copy(params, given)
	return params
}
