// Package kind names the forms of a kernel, as an expression spells them.
package kind

import "github.com/kernfit/kernfit/internal/mirror"

// Kind is the form of a kernel.
type Kind string

// The kinds.
const (
	SE       Kind = "se"
	Matern12 Kind = "matern12"
	Matern32 Kind = "matern32"
	Matern52 Kind = "matern52"
	RQ       Kind = "rq"
	Periodic Kind = "periodic"
	Linear   Kind = "linear"
	Same     Kind = "same"
	Levels   Kind = "levels"
	Rotated  Kind = "rotated"
	Sphere   Kind = "sphere"
	Auto     Kind = "auto"
	Custom   Kind = "custom"
	Sum      Kind = "+"
	Product  Kind = "*"
)

// IsStationary reports whether the kernel is a function of the distance r alone.
func (k Kind) IsStationary() bool {
	return k == SE || k == Matern12 || k == Matern32 || k == Matern52 || k == RQ
}

// node is what a kernel.Kernel holds. mirror.Inside gives it, with its other methods.
type node interface {
	Kind() Kind
	Has(Kind) bool
}

// Of returns the form of a kernel.Kernel.
func Of[N node, Kernel mirror.Holder[N]](k Kernel) Kind { return mirror.Inside(k).Kind() }

// Has reports whether a kernel.Kernel, or any part of it, has that form.
func Has[N node, Kernel mirror.Holder[N]](k Kernel, form Kind) bool {
	return mirror.Inside(k).Has(form)
}
