package modelfile

import (
	"errors"
	"fmt"
	"go/token"

	"github.com/kernfit/kernfit/internal/kind"
	"github.com/kernfit/kernfit/internal/mirror"
	"github.com/kernfit/kernfit/kernel"
)

// CheckKernel refuses a kernel that could not be read back from a file.
func CheckKernel(k kernel.Kernel) error {
	custom, err := customKernels(k)
	if err != nil {
		return err
	}
	if _, err := kernel.Parse(k.String(), custom...); err != nil {
		return fmt.Errorf("the model cannot be saved, since its kernel could not be read back: %w", err)
	}
	return nil
}

func customKernels(k kernel.Kernel) (all []kernel.Named, err error) {
	if kind.Of(k) == kind.Custom {
		named, ok := mirror.Inside(k).Scalar().(kernel.Named)
		switch {
		case !ok || named.Name() == "":
			return nil, errors.New("a custom kernel cannot be saved without a name: give it one, by kernel.Definition or kernel.Named")
		case !token.IsIdentifier(named.Name()):
			return nil, fmt.Errorf("the custom kernel's name %q is not a Go identifier", named.Name())
		}
		return []kernel.Named{named}, nil
	}
	for _, part := range k.Parts() {
		own, err := customKernels(part)
		if err != nil {
			return nil, err
		}
		all = append(all, own...)
	}
	return all, nil
}
