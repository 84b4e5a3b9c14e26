package fit

import (
	"github.com/kernfit/kernfit/internal/mirror"
	"github.com/kernfit/kernfit/internal/model"
)

// Stated splits a gp.Options into the model and the settings of its search.
func Stated[O model.Stated](o O) (model.Spec, Options) {
	search := mirror.Of[Options](o)
	search.Refit = true
	return model.SpecOf(o), search
}
