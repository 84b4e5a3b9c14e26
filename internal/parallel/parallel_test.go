package parallel

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestEveryTaskRunsOnce(t *testing.T) {
	for _, workers := range []int{0, 1, 3, 200} {
		runs := make([]int, 100)
		require.NoError(t, For(t.Context(), workers, len(runs), func(_, i int) error { runs[i]++; return nil }))
		require.Equal(t, slices.Repeat([]int{1}, len(runs)), runs)
	}
}

func TestFailuresStopTheRest(t *testing.T) {
	broken, ran := errors.New("broken"), 0
	require.ErrorIs(t, For(t.Context(), 1, 9, func(_, _ int) error { ran++; return broken }), broken)
	require.Equal(t, 1, ran)
	require.ErrorContains(t, For(t.Context(), 3, 9, func(_, _ int) error { panic("oops") }), "oops")

	ctx, cancel := context.WithCancel(t.Context())
	require.ErrorIs(t, For(ctx, 1, 9, func(_, _ int) error { cancel(); return nil }), context.Canceled)
}
