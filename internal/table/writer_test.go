package table

import (
	"bytes"
	"encoding/csv"
	"io"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWriter(t *testing.T) {
	var out strings.Builder
	w := NewWriter(&out)
	w.Header([]string{"=cmd()", "a,b", "2019", "-x"})
	w.Row([]string{"-1.5", "-1+2", "@me", "+44 20", " =1", `say "hi"`, "a;=b", "'tis", ""}, -0.1, 1.7e12, 1e-9, math.NaN())
	require.NoError(t, w.Flush())
	assert.Equal(t, `'=cmd(),"a,b",'2019,'-x`+"\n"+
		`-1.5,'-1+2,'@me,'+44 20,' =1,"say ""hi""","a;=b",'tis,,-0.1,1700000000000,1e-09,NaN`+"\n", out.String())
}

func TestWriterReportsFailure(t *testing.T) {
	r, pipe := io.Pipe()
	require.NoError(t, r.Close())
	w := NewWriter(pipe)
	w.Row(nil, 1)
	assert.ErrorIs(t, w.Flush(), io.ErrClosedPipe)
}

func TestWrittenTablesReadBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := strings.Split("=~+~-~@~'~\"~,~;~\t~|~\n~ ~#~:~.~0~1~234~a~é~NA~sep=~2021-03-04", "~")
	text := func() (s string) {
		for s == "" {
			for range 1 + random.IntN(4) {
				s += pieces[random.IntN(len(pieces))]
			}
			s = strings.TrimSpace(s)
		}
		return s
	}
	for range 3000 {
		var out bytes.Buffer
		header, w := []string{text(), text(), "y"}[random.IntN(2):], NewWriter(&out)
		w.Header(header)
		var cells [][]string
		var numbers []float64
		for i := range 1 + random.IntN(3) {
			cells = append(cells, []string{text(), text()}[:len(header)-1])
			numbers = append(numbers, random.NormFloat64()*math.Pow10(random.IntN(40)-20))
			w.Row(cells[i], numbers[i])
		}
		require.NoError(t, w.Flush())
		written := out.String()

		records, err := csv.NewReader(strings.NewReader(written)).ReadAll()
		require.NoError(t, err, written)
		for _, record := range records {
			for _, cell := range record {
				if _, err := strconv.ParseFloat(strings.NewReplacer(",", "", ".", "", " ", "", "'", "").Replace(cell), 64); err != nil && cell[0] != '\'' {
					require.NotContains(t, "=+-@", cell[:1], written)
				}
			}
		}

		r, err := Open(&out, Format{})
		require.NoError(t, err, written)
		require.Equal(t, header, r.Header(), written)
		for i, want := range numbers {
			row, err := r.Next()
			require.NoError(t, err, written)
			require.Equal(t, cells[i], row.Cells[:len(header)-1], written)
			v, err := r.Number(row, len(header)-1)
			require.NoError(t, err, written)
			require.Equal(t, want, v, written)
		}
	}
}
