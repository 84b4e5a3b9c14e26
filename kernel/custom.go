package kernel

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/kernfit/kernfit/internal/kind"
)

// customPrefix comes before the name of a Named kernel in an expression.
const customPrefix = string(kind.Custom) + "."

// Custom is a kernel of your own. A model that uses one can be saved if it is
// Named, and an expression then spells it custom.NAME.
func Custom(s Scalar, columns ...string) Kernel {
	return node{kind: kind.Custom, columns: slices.Clone(columns), scalar: s}.kernel()
}

// Scalar returns the function behind a Custom kernel.
func (n node) Scalar() Scalar { return n.scalar }

// Bind returns the Scalar and its parameters, for inputs with these means and
// standard deviations.
func (n node) Bind(centre, spread []float64) (s Scalar, params []Param, err error) {
	switch d, ok := n.scalar.(*defined); {
	case n.scalar == nil:
		return nil, nil, errors.New("the custom kernel is nil")
	case ok && d.Value == nil:
		return nil, nil, errors.New("the custom kernel's definition has no Value")
	case ok:
		bound := d.bind(centre, spread)
		s, params = bound, bound.params
	default:
		s, params = n.scalar, n.scalar.Params(spread)
	}
	for _, p := range params {
		if err := p.validate(); err != nil {
			return nil, nil, err
		}
	}
	return s, params, nil
}

// name is empty, unless the kernel is Custom and Named.
func (n node) name() string {
	if named, ok := n.scalar.(Named); ok {
		return named.Name()
	}
	return ""
}

// ErrNotSupplied reports an expression or a model that names a custom kernel or
// other code, where the caller gave none of that name, or several.
var ErrNotSupplied = errors.New("a Go program must supply its code, to Load or Parse")

// supplied finds the one kernel of that name.
func supplied(custom []Named, name string) (found Named, err error) {
	for _, named := range custom {
		if named == nil || named.Name() != name {
			continue
		}
		if found != nil && !reflect.DeepEqual(found, named) {
			return nil, fmt.Errorf("two different custom kernels are named %q, and one is needed: %w", name, ErrNotSupplied)
		}
		found = named
	}
	if found == nil {
		return nil, fmt.Errorf("it needs the custom kernel %.60q: %w", name, ErrNotSupplied)
	}
	return found, nil
}
