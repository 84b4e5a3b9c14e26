// Package kind names the forms of a kernel, as an expression spells them.
package kind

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
