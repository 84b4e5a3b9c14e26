package triallog_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/kernfit/kernfit/tune"
	"github.com/kernfit/kernfit/tune/triallog"
)

// The second run resumes the first.
func Example() {
	dir, err := os.MkdirTemp("", "")
	check(err)
	defer func() { check(os.RemoveAll(dir)) }()
	loss := func(_ context.Context, x []float64) (float64, error) { return (x[0] - 0.3) * (x[0] - 0.3), nil }
	for _, trials := range []int{8, 20} {
		log, err := triallog.Open(filepath.Join(dir, "trials.csv"), []tune.Param{{Name: "rate", High: 1}}, triallog.Options{Trials: trials})
		check(err)
		fmt.Println(len(log.Trials()), "done,", log.Remaining(), "to run")
		check(log.Study.Run(context.Background(), loss, log.Remaining()))
		check(log.Close())
	}
	// Output:
	// 0 done, 8 to run
	// 8 done, 12 to run
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
