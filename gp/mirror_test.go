package gp_test

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"math"
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/internal/diagnose"
	"github.com/kernfit/kernfit/internal/fit"
	"github.com/kernfit/kernfit/internal/model"
	"github.com/kernfit/kernfit/internal/observe"
)

// assertMirrors checks that every field that users see has an internal one of its name and kind.
func assertMirrors(t *testing.T, public, internal reflect.Type, path string) {
	if public == internal || !assert.Equal(t, public.Kind(), internal.Kind(), path) {
		return
	}
	switch public.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		assertMirrors(t, public.Elem(), internal.Elem(), path)
	case reflect.Struct:
		for field := range public.Fields() {
			source, found := internal.FieldByName(field.Name)
			if field.IsExported() && assert.True(t, found, "%s lacks %s.%s", internal, path, field.Name) {
				assertMirrors(t, field.Type, source.Type, path+"."+field.Name)
			}
		}
	}
}

func TestEveryPublicFieldIsFilled(t *testing.T) {
	for public, internal := range map[reflect.Type]reflect.Type{
		reflect.TypeFor[gp.Diagnosis]():   reflect.TypeFor[diagnose.Diagnosis](),
		reflect.TypeFor[gp.Sensitivity](): reflect.TypeFor[diagnose.Sensitivity](),
		reflect.TypeFor[gp.Coefficient](): reflect.TypeFor[model.Coefficient](),
		reflect.TypeFor[gp.Inference]():   reflect.TypeFor[model.Inference](),
		reflect.TypeFor[gp.Record]():      reflect.TypeFor[fit.History](),
		reflect.TypeFor[gp.Optimum]():     reflect.TypeFor[fit.Optimum](),
	} {
		assertMirrors(t, public, internal, public.Name())
	}
}

func TestEveryOptionReachesTheModelOrTheSearch(t *testing.T) {
	byHand := map[string]bool{"Group": true, "NoiseVar": true, "Censored": true}
	for option := range reflect.TypeFor[gp.Options]().Fields() {
		field, found := reflect.TypeFor[model.Spec]().FieldByName(option.Name)
		if !found {
			field, found = reflect.TypeFor[fit.Options]().FieldByName(option.Name)
		}
		if !byHand[option.Name] && assert.True(t, found, option.Name) {
			assertMirrors(t, option.Type, field.Type, option.Name)
		}
	}
}

// wordsIn returns a file's exported string constants.
func wordsIn(t *testing.T, name string) map[string]string {
	file, err := parser.ParseFile(token.NewFileSet(), name, nil, 0)
	require.NoError(t, err)
	words := map[string]string{}
	for n := range ast.Preorder(file) {
		if spec, ok := n.(*ast.ValueSpec); ok && spec.Names[0].IsExported() && len(spec.Values) == 1 {
			if word, ok := spec.Values[0].(*ast.BasicLit); ok && word.Kind == token.STRING {
				words[spec.Names[0].Name] = word.Value
			}
		}
	}
	require.NotEmpty(t, words)
	return words
}

func TestEveryCodeActionAndFamilyHasItsConstant(t *testing.T) {
	assert.Equal(t, wordsIn(t, "../internal/diagnose/finding.go"), wordsIn(t, "finding.go"))
	var options []string
	for _, word := range wordsIn(t, "options.go") {
		options = append(options, word)
	}
	for _, family := range observe.Names() {
		assert.Contains(t, options, fmt.Sprintf("%q", family))
	}
}

func TestBadDataIsARowErrorHoweverItIsWrapped(t *testing.T) {
	x := mat.NewDense(3, 1, []float64{1, 2, 3})
	_, err := gp.FitShared(t.Context(), []gp.Table{{X: x, Y: []float64{1, math.NaN(), 3}}}, gp.Options{})
	fault, ok := errors.AsType[*gp.RowError](err)
	require.True(t, ok, err)
	assert.Equal(t, []int{1}, fault.Rows)
	assert.Equal(t, "table 0: "+fault.Error(), err.Error())
}

func TestAPlainModelsFamilyIsGaussian(t *testing.T) {
	m, err := gp.Fit(t.Context(), mat.NewDense(3, 1, []float64{1, 2, 3}), []float64{1, 3, 2}, gp.Options{PlugIn: true})
	require.NoError(t, err)
	assert.Equal(t, gp.Gaussian, m.Options().Family)
}

func TestAScoreRefusesTheWrongNumberOfTargets(t *testing.T) {
	x, y := mat.NewDense(3, 1, []float64{1, 2, 3}), []float64{1, 3, 2}
	m, err := gp.Fit(t.Context(), x, y, gp.Options{PlugIn: true})
	require.NoError(t, err)
	p, err := m.Predict(x)
	require.NoError(t, err)
	var score gp.Score
	require.EqualError(t, score.Add(p, y[:2]), "there are 2 targets for 3 predictions")
	require.Error(t, score.Add(p, append(y, 4)))
	assert.Zero(t, score.Rows())
	require.NoError(t, score.Add(p, y))
	assert.Equal(t, 3, score.Rows())
}
