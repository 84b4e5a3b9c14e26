package benchmarks_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernfit/kernfit/benchmarks"
	"github.com/kernfit/kernfit/optim"
)

func TestAResultIsReadBackFromJSON(t *testing.T) {
	named := []optim.Method{{Name: "bfgs"}, {Name: "cg"}, {Name: "nelder-mead"}}
	want := compare(t, benchmarks.Options{Methods: named, Starts: 8, Seed: 3, Budget: 50}, twoCandidates())
	text, err := json.Marshal(want)
	require.NoError(t, err)
	var got benchmarks.Result
	require.NoError(t, json.Unmarshal(text, &got))
	assert.Equal(t, want.Problems[0].Methods[0].Summary, got.Problems[0].Methods[0].Summary)
	assert.Equal(t, want.Profile("nelder-mead"), got.Profile("nelder-mead"))
	again, err := json.Marshal(got)
	require.NoError(t, err)
	assert.JSONEq(t, string(text), string(again))

	uneven := `{"problems": [{"name": "p", "methods": [{"name": "a", "starts": [{}]}, {"name": "b"}]}]}`
	assert.ErrorContains(t, json.Unmarshal([]byte(uneven), &got), "different numbers of starts")
}
