package model

import "github.com/kernfit/kernfit/internal/mirror"

// Stated is a gp.Options, which this package lies too low to name.
type Stated interface{ AllGroups() []string }

// SpecOf returns the model that the options state. Each field of a Spec takes the option of its name.
func SpecOf[Options Stated](o Options) Spec {
	s := mirror.Of[Spec](o)
	s.Groups = o.AllGroups()
	return s
}

// Clone returns a Spec that shares nothing that a user could change.
func (s Spec) Clone() Spec { return mirror.Of[Spec](s) }
