package table

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func trainClasses(text string, sel Selection) (*Training, error) {
	sel.Holds = Classes
	return train(text, Format{}, sel)
}

func TestClasses(t *testing.T) {
	for _, c := range []struct {
		text    string
		classes []string
		y       []float64
	}{
		{"x,y\n1,yes\n2,no\n3,yes\n", []string{"no", "yes"}, []float64{1, 0, 1}},
		{"x,y\n1,TRUE\n2,FALSE\n3,FALSE\n", []string{"FALSE", "TRUE"}, []float64{1, 0, 0}},
		{"x,y\n1,10\n2,9\n3,10.0\n", []string{"9", "10"}, []float64{1, 0, 1}},
		{"x,y\n1,-0\n2,0\n3,1\n", []string{"0", "1"}, []float64{0, 0, 1}},
		{"x,y\n1,1\n2,1\n3,1\n", []string{"0", "1"}, []float64{1, 1, 1}},
		{"x,y\n1,yes\n2,no\n3,\n4,no\n5,yes\n", []string{"no", "yes"}, []float64{1, 0, 0, 1}},
		{"x,y\n1,yes\n2,no\n3,NA\n4,no\n5,yes\n", []string{"no", "yes"}, []float64{1, 0, 0, 1}},
		{"x,y\n1,c\n2,b\n3,a\n4,c\n", []string{"a", "b", "c"}, []float64{2, 1, 0, 2}},
		{"x,y\n1,10\n2,9\n3,-1\n", []string{"-1", "9", "10"}, []float64{2, 1, 0}},
		{"x,y\n1,3\n2,4\n3,5+\n4,5+\n5,3\n6,4\n", []string{"3", "4", "5+"}, []float64{0, 1, 2, 2, 0, 1}},
	} {
		got, err := trainClasses(c.text, Selection{})
		require.NoError(t, err, c.text)
		assert.Equal(t, c.classes, got.Classes, c.text)
		assert.Equal(t, c.y, got.Y, c.text)
	}
}

func TestFaultyClasses(t *testing.T) {
	many := []byte("x,y\n")
	for i := range 200 {
		many = fmt.Appendf(many, "%d,%d\n", i, i)
	}
	for text, parts := range map[string][]string{
		string(many):                      {"line 102", "limit of 100 classes"},
		"x,y\n1,a\n2,a\n3,a\n":            {"at least two classes"},
		"x,y\n1,yes\n2,no\n3,Yes\n4,no\n": {"line 4", "looks like"},
	} {
		_, err := trainClasses(text, Selection{})
		assertMentions(t, err, parts...)
	}
}

func TestOnlyTwoRepeatedNumbersAreCodes(t *testing.T) {
	for text, want := range map[string][]string{
		"x,y\n1,2\n2,1\n3,2\n4,1\n":      {"1", "2"},
		"x,y\n1,2\n2,1\n3,2\n":           nil,
		"x,y\n1,2\n2,1\n3,2\n4,1\n5,3\n": nil,
	} {
		got, err := train(text, Format{}, Selection{})
		require.NoError(t, err)
		assert.Equal(t, want != nil, got.AsCodedPair(), text)
		assert.Equal(t, want, got.Classes, text)
	}
}
