package observe

import (
	"slices"

	"github.com/kernfit/kernfit/internal/sample"
)

// Families are the observation models that users ask for by name, besides the Gaussian.
var Families = []Approximate{
	Student{},
	Binary{},
	Count{},
}

// Named returns the one of the Families with that name, or nil.
func Named(name string) Approximate {
	at := slices.IndexFunc(Families, func(f Approximate) bool { return f.About().Name == name })
	if at < 0 {
		return nil
	}
	return Families[at]
}

// Names lists every family, the Gaussian first.
func Names() []string {
	names := []string{Gaussian{}.About().Name}
	for _, f := range Families {
		names = append(names, f.About().Name)
	}
	return names
}

// About is what the rest of the program says, and needs to know, of an observation model.
type About struct {
	// Name is the family's, as users type it.
	Name string
	// Words say what the observations are. They are empty for even Gaussian noise.
	Words string
	// Link names the scale of the latent process, unless that is the target's own.
	Link string
	// Robust is whether a row that is far off counts for little.
	Robust bool
}

// LogLink is the Link of a function that is the exponential of the latent process.
const LogLink = "log"

// Capped is a family whose function needs a ceiling, where nothing calls for it to go on
// rising beyond the rows.
type Capped interface {
	// WithCeiling takes what the family's Scale returned.
	WithCeiling(scale sample.Scale) Approximate
}
