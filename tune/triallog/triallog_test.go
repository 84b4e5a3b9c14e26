package triallog_test

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernfit/kernfit/tune"
	"github.com/kernfit/kernfit/tune/triallog"
)

var params = []tune.Param{{Name: "x", High: 1}, {Name: "kind", Levels: []string{"a", "b,c"}}}

func open(t *testing.T, path string, opts triallog.Options) *triallog.Log {
	log, err := triallog.Open(path, params, opts)
	require.NoError(t, err)
	t.Cleanup(func() { _ = log.Close() })
	return log
}

func content(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

func TestARunResumesWithEveryTrial(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log.csv")
	f := func(_ context.Context, x []float64) (float64, error) { return math.Sqrt(x[0]-0.2) + x[1], nil }
	first := open(t, path, triallog.Options{Trials: 9, Study: tune.Options{Jobs: 3}})
	require.NoError(t, first.Study.Run(t.Context(), f, first.Remaining()))
	_, err := triallog.Open(path, params, triallog.Options{})
	require.ErrorContains(t, err, "using this log")
	require.NoError(t, first.Close())

	var heard []int
	second := open(t, path, triallog.Options{Trials: 12, Study: tune.Options{OnTrial: func(number int, _ tune.Trial) error {
		heard = append(heard, number)
		return nil
	}}})
	assert.Equal(t, fmt.Sprint(first.Trials()), fmt.Sprint(second.Trials()))
	require.NoError(t, second.Study.Run(t.Context(), f, second.Remaining()))
	assert.Equal(t, []int{10, 11, 12}, heard)
	assert.Zero(t, second.Remaining())
}

func TestWhatIsToldIsWrittenAsTheCommandWritesIt(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log.csv")
	const earlier = "trial,x,kind,p,q\n7,0.5,gone,1,2\n"
	require.NoError(t, os.WriteFile(path, []byte(earlier), 0o600))
	opts := triallog.Options{Study: tune.Options{Outputs: []tune.Output{{Name: "p"}, {Name: "q"}}}}
	log := open(t, path, opts)
	require.NoError(t, log.Study.TellOutputs([]float64{0.25, 1}, []float64{3, 4}))
	require.NoError(t, log.Study.TellOutputs([]float64{0.75, 2}, nil))
	require.NoError(t, log.Study.TellPartial([]float64{1, 0}, []float64{math.NaN(), 5}))
	assert.Equal(t, earlier+"8,0.25,\"b,c\",3,4\n9,0.75,gone,NaN,NaN\n10,1,a,,5\n", content(t, path))
	require.NoError(t, log.Close())
	assert.Equal(t, fmt.Sprint(log.Trials()), fmt.Sprint(open(t, path, opts).Trials()))
}

func TestARefusedLogIsLeftAsItIsAndUnlocked(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log.csv")
	const text = "x,kind,other,value\n0.5,a,1,2\n0.6,a"
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	_, err := triallog.Open(path, params, triallog.Options{})
	require.ErrorContains(t, err, `"other" looks like a parameter`)
	assert.Equal(t, text, content(t, path))
	assert.Len(t, open(t, path, triallog.Options{Ignore: []string{"other"}}).Trials(), 1)
}

func TestNamesThatALogCannotHoldAreRefused(t *testing.T) {
	for _, p := range []tune.Param{{Name: "value", High: 1}, {Name: "a\nb", High: 1}, {Name: "a", Levels: []string{"b", " b"}}, {Name: "a", Levels: []string{""}}} {
		path := filepath.Join(t.TempDir(), "log.csv")
		_, err := triallog.Open(path, []tune.Param{p}, triallog.Options{})
		require.Error(t, err, p)
		assert.NoFileExists(t, path)
	}
}
