package mirror_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kernfit/kernfit/internal/mirror"
)

type (
	word    string
	limit   struct{ Low, High float64 }
	private struct {
		Name   string
		Values []float64
		Limits map[string][]limit
		Range  *limit
		Empty  []string
		secret int
	}

	bound  struct{ High, Low float64 }
	box    = mirror.Box[private]
	public struct {
		Name   word
		Values []float64
		Limits map[string][]bound
		Range  *bound
		Empty  []string
		Extra  int
		box
	}
)

func sample() private {
	return private{"a", []float64{1, 2}, map[string][]limit{"b": {{3, 4}}}, &limit{5, 6}, []string{}, 7}
}

func TestOfMatchesFieldsByName(t *testing.T) {
	got := mirror.Of[public](sample())
	assert.Equal(t, sample(), mirror.Inside(got))
	got.box = box{}
	assert.Equal(t, public{
		Name: "a", Values: []float64{1, 2}, Limits: map[string][]bound{"b": {{Low: 3, High: 4}}},
		Range: &bound{Low: 5, High: 6}, Empty: []string{},
	}, got)
	assert.Nil(t, mirror.Of[*public]((*private)(nil)))
}

func TestACopySharesNoMemory(t *testing.T) {
	original := sample()
	clone := mirror.Of[private](original)
	assert.Equal(t, original, clone)
	clone.Values[0], clone.Limits["b"][0].Low, clone.Range.Low = 0, 0, 0
	clone.Limits["c"] = nil
	assert.Equal(t, sample(), original)
}

func TestWrapAndRefReachTheSameValue(t *testing.T) {
	p := mirror.Wrap[public](sample())
	mirror.Ref(p).secret++
	assert.Equal(t, 8, mirror.Inside(p).secret)
}
