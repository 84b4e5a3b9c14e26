package likelihood

// Process is a model, and the way from named parameters to its points.
type Process struct {
	Model
	// At takes parameters in the user's units, and also returns them all by their full names.
	At func(params map[string]float64) (Point, map[string]float64, error)
}

// Holder is embedded by a public type, so that this project's packages can reach
// its Process and users cannot.
type Holder struct{ process Process }

func (h *Holder) held() *Process { return &h.process }

// Of returns the Process of a type that embeds a Holder.
func Of(owner interface{ held() *Process }) *Process { return owner.held() }
