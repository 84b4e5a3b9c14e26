package mirror

import "reflect"

// Box holds the internal value behind a public type, which embeds it under an unexported
// alias. Any package of this module can open it, and no other can.
type Box[T any] struct{ value T }

func (b Box[T]) inside() T { return b.value }
func (b *Box[T]) ref() *T  { return &b.value }

// keeper is a public type whose Box is filled by Of, if the source is of its type.
type keeper interface{ keep(reflect.Value) }

func (b *Box[T]) keep(from reflect.Value) { b.value, _ = reflect.TypeAssert[T](from) }

// Holder is a public type with a T in its Box.
type Holder[T any] interface{ inside() T }

// Inside returns what a public value holds.
func Inside[T any, H Holder[T]](holder H) T { return holder.inside() }

// Ref returns the place where a public value holds it.
func Ref[T any, H interface{ ref() *T }](holder H) *T { return holder.ref() }

// Wrap returns a new public value that holds value.
func Wrap[Public, T any, H interface {
	*Public
	ref() *T
}](value T) *Public {
	holder := H(new(Public))
	*holder.ref() = value
	return holder
}
