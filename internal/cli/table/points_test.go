package table

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	oneInput = Schema{Inputs: []Column{{Name: "x"}}, Target: "y"}
	mixed    = Schema{
		Inputs: []Column{{Name: "x"}, {Name: "day", Date: true}, {Name: "site", Levels: []string{"north", "south"}}},
		Target: "y", Noise: "se", NoiseIsSD: true,
	}
)

func named(target string, inputs ...string) Schema {
	s := Schema{Target: target}
	for _, name := range inputs {
		s.Inputs = append(s.Inputs, Column{Name: name})
	}
	return s
}

func readPoints(text string, f Format, s Schema, opts PointOptions) (*Batch, error) {
	p, err := OpenPoints(strings.NewReader(text), f, s, opts)
	if err != nil {
		return nil, err
	}
	return p.Next(100)
}

func TestPointsInBatches(t *testing.T) {
	text := ";SITE;note;Day;X;se;y\n1;south;a, b;1970-01-03;-0,5;2;7,5\n2;north;;1970-01-04;NA;1;8\n3;north;;1970-01-05;1.000,5;3;9\n4;south;;1970-01-06;2;0;10\n"
	p, err := OpenPoints(strings.NewReader(text), Format{}, mixed, PointOptions{Target: true, DropMissing: true, Cells: true})
	require.NoError(t, err)
	assert.Equal(t, []string{"", "SITE", "note", "Day", "X", "se", "y"}, p.Header())
	assert.True(t, p.HasNoise())

	b, err := p.Next(2)
	require.NoError(t, err)
	assert.Equal(t, &Batch{
		Data{X: []float64{-0.5, 2, 1, 1000.5, 4, 0}, Y: []float64{7.5, 9}, NoiseVar: []float64{4, 9}, Lines: []int{2, 4}},
		[][]string{{"1", "south", "a, b", "1970-01-03", "-0.5", "2", "7.5"}, {"3", "north", "", "1970-01-05", "1000.5", "3", "9"}},
	}, b)
	b, err = p.Next(2)
	require.NoError(t, err)
	assert.Equal(t, []float64{2, 5, 1}, b.X)
	_, err = p.Next(2)
	assert.ErrorIs(t, err, io.EOF)
	assert.Equal(t, 1, p.Notes().Dropped.Count)
}

func TestPoints(t *testing.T) {
	labels := Schema{Inputs: mixed.Inputs[2:], Target: "y"}
	for _, c := range []struct {
		text   string
		f      Format
		schema Schema
		want   []float64
	}{
		{text: "x\n1.5\n2\n", schema: oneInput, want: []float64{1.5, 2}},
		{text: "New points, March\nX\n1.5", schema: oneInput, want: []float64{1.5}},
		{text: "x\n0,5\n1,5\n", schema: oneInput, want: []float64{0.5, 1.5}},
		{text: "x\n0\n0,5\n1\n", schema: oneInput, want: []float64{0, 0.5, 1}},
		{text: "x\n1 000\n2 000\n", schema: oneInput, want: []float64{1000, 2000}},
		{text: "x,\n1,\n2,\n", schema: oneInput, want: []float64{1, 2}},
		{text: "site,y\nsouth,\nnorth,\n", schema: labels, want: []float64{1, 0}},
		{text: "0,5\n1,5\n", f: Format{Decimal: "comma"}, schema: oneInput, want: []float64{0.5, 1.5}},
		{text: "0\n1\n", schema: oneInput, want: []float64{0, 1}},
		{text: "\"x\"\n\"1\",5\n\"2\",6\n", schema: oneInput, want: []float64{5, 6}},
		{text: ",x\n0,5\n1,6\n", schema: oneInput, want: []float64{5, 6}},
		{text: "x,y\n5,\n6,unknown\n", schema: oneInput, want: []float64{5, 6}},
		{text: "# x,y\n5,6\n", schema: oneInput, want: []float64{5}},
		{text: "site\nsouth\nnorth\n", schema: labels, want: []float64{1, 0}},
		{text: "note;site\na, b;south\n;north\n", schema: labels, want: []float64{1, 0}},
		{text: "day,site,x\n1970-01-02,south,3\n", schema: mixed, want: []float64{3, 1, 1}},
		{text: "3,4\n", schema: named("y", "x1", "x2"), want: []float64{3, 4}},
		{text: "3,4,5\n", schema: named("y", "x1", "x2"), want: []float64{3, 4}},
		{text: "3,4\n", f: Format{NoHeader: true}, schema: named("y", "b", "a"), want: []float64{3, 4}},
		{text: "410,400\n3,4\n", schema: named("y", "400", "410"), want: []float64{4, 3}},
		{text: "400,410\n3,400\n", schema: named("y", "400", "410"), want: []float64{3, 400}},
		{text: "\xb0C\n3\n", schema: named("y", "\uFFFDC"), want: []float64{3}},
	} {
		t.Run(c.text, func(t *testing.T) {
			b, err := readPoints(c.text, c.f, c.schema, PointOptions{})
			require.NoError(t, err)
			assert.Equal(t, c.want, b.X)
			assert.Nil(t, b.NoiseVar)
		})
	}
}

func TestPointsErrors(t *testing.T) {
	for _, c := range []struct {
		text, want string
		schema     Schema
		target     bool
	}{
		{text: "z\n1\n", schema: oneInput, want: `no column "x"|"z"`},
		{text: "x\n1\n", schema: oneInput, target: true, want: `no column "y"`},
		{text: "x\nabc\n1\n", schema: oneInput, want: `line 2|"abc"`},
		{text: "x\n1,234\n", schema: oneInput, want: "--decimal"},
		{text: "x,x\n1,2\n", schema: oneInput, want: "rename"},
		{text: "x,day,site\n1,44197,north\n", schema: mixed, want: `"44197"|not a date`},
		{text: "t\n1\n", schema: named("t", "T"), want: `no column "T"`},
		{text: "AB\n1\n", schema: named("y", "Ab", "aB"), want: "could be"},
		{text: "3,4\n", schema: named("y", "a", "b"), want: `--no-header|"a", "b"`},
		{text: "3,4\n", schema: named("y", "x2", "x1"), want: "--no-header"},
		{text: "0,5\n1,5\n", schema: oneInput, want: "no header"},
	} {
		t.Run(c.text, func(t *testing.T) {
			_, err := readPoints(c.text, Format{}, c.schema, PointOptions{Target: c.target})
			assertMentions(t, err, strings.Split(c.want, "|")...)
		})
	}
}

func TestRawRows(t *testing.T) {
	open := func(text string) (*Reader, error) { return Open(strings.NewReader(text), Format{}, "rate", "value") }
	_, err := open("")
	require.ErrorIs(t, err, ErrEmpty)

	r, err := open("who;Rate;value\n")
	require.NoError(t, err)
	assert.Equal(t, []string{"who", "Rate", "value"}, r.Header())
	_, err = r.Next()
	require.ErrorIs(t, err, io.EOF)
	_, err = r.Index("depth")
	require.ErrorIs(t, err, ErrNoColumn)

	r, err = open("who;Rate;value\nAda;0,5;\n;1,5;\nBo;2;NaN\n")
	require.NoError(t, err)
	rate, err := r.Index("rate")
	require.NoError(t, err)
	for _, want := range []struct {
		rate  float64
		value string
	}{{0.5, ""}, {1.5, ""}, {2, "NaN"}} {
		row, err := r.Next()
		require.NoError(t, err)
		v, err := r.Number(row, rate)
		require.NoError(t, err)
		assert.Equal(t, want.rate, v)
		assert.Equal(t, want.value, row.Cells[2])
	}
}

func TestColumnParseAndFormat(t *testing.T) {
	number, date, label := mixed.Inputs[0], mixed.Inputs[1], mixed.Inputs[2]
	for _, c := range []struct {
		column Column
		text   string
		value  float64
	}{{number, "-1.5", -1.5}, {date, "2000-03-01", 11017}, {date, "1969-12-31T06:00:00Z", -0.75}, {label, "south", 1}} {
		v, err := c.column.Parse(c.text)
		require.NoError(t, err)
		assert.Equal(t, c.value, v)
		assert.Equal(t, c.text, c.column.Format(v))
		_, err = c.column.Parse("NaN")
		assertMentions(t, err, c.column.Name, "NaN")
	}
}
