package table

import (
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// withColumn is a table whose column c has those cells, beside an input and a target.
func withColumn(cells ...string) string {
	text := AppendHeader(nil, []string{"c", "x", "y"})
	for i, cell := range cells {
		text = AppendRow(text, []string{cell}, float64(i)/2, float64(i%7))
	}
	return string(text)
}

// cycle fills the form with n numbers that run from 1 to period and start again.
func cycle(form string, n, period int) (cells []string) {
	for i := range n {
		cells = append(cells, fmt.Sprintf(form, 1+i%period))
	}
	return cells
}

func TestTextThatRepeatsIsLabels(t *testing.T) {
	for _, levels := range []string{
		"blue|green|red", "FALSE|TRUE", "A1|B2|C3", "site 1|site 2", "LOT 1|LOT 2", "run_1|run_2", "1st|2nd|3rd",
		"Apr|May", "EUR|USD", "CO2|H2O|N2", "market 1|market 2", "NA|None|some", "3M|Acme|Bolt",
		"25-29|30-35|<25|>35", "1-1.5l|<1l", "0.2cwt|0.4cwt", "1. Never Married|2. Married", "4|f|r", "1960-64|1965-69", "2011-12|2012-13",
		"100%|enriched|none", "4|6|8|rotary",
	} {
		want := strings.Split(levels, "|")
		got, err := train(withColumn(strings.Split(levels+"|"+levels, "|")...), Format{}, Selection{})
		require.NoError(t, err, levels)
		assert.Equal(t, want, got.Inputs[0].Levels)
		assert.Equal(t, []string{"c"}, got.Labels)
		assert.Equal(t, []float64{0, 0, 1, 0.5}, got.X[:4])
	}
}

func TestIdentifiersAndRemarksAreLeftOut(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var hashes, uuids []string
	for range 50 {
		hashes = append(hashes, fmt.Sprintf("%016x", random.Uint64()))
		uuids = append(uuids, fmt.Sprintf("%08x-%04x-4abc-%012x", random.Uint32(), random.IntN(1<<16), random.Uint64()>>16))
	}
	for _, cells := range [][]string{
		hashes, uuids, cycle("S%03d", 50, 50), cycle("S%03d", 50, 48), cycle("ORD-2021-%04d", 50, 50), cycle("sample %d", 3*MaxLevels, 3*MaxLevels),
		cycle("the gauge stuck, see page %d", 50, 50), {"", "rerun", "", "", "cloudy", ""}, {"", "", ""},
		{"", "rerun", "", "", "rerun"}, cycle("S%03d", 50, 40), cycle("%d Main Street", 50, 50), append(cycle("model %d", 60, 60), cycle("%d", 12, 12)...),
	} {
		for _, drop := range []bool{false, true} {
			got, err := train(withColumn(cells...), Format{}, Selection{DropMissing: drop})
			require.NoError(t, err, cells[1])
			assert.Equal(t, []string{"c"}, got.Remarks)
			assert.Equal(t, []Column{{Name: "x"}}, got.Inputs)
			assert.Len(t, got.Y, len(cells))
		}
	}
}

func TestManyMeasuresNeverBecomeLabelsNorAreLeftOut(t *testing.T) {
	for _, form := range []string{
		"%d kg", "%d.5kg", "%d°C", "%d m/s2", "%d%%", "%d,5 %%", "$%d", "-$%d.50", "%d €", "€ %d", "R$ %d", "USD %d", "CHF%d.50", "kr %d", "Rs. %d",
		"(%d.5)", "<%d", "~%d", "%d ft 3 in", "1h%dm", "%d°30'N", "pH %d.5", "1.%dD+03", "%df",
		"2021-W%02d", "%d März 2021", "März 20%02d", "Mar-%02d", "March %d", "September %dth", "Thu Mar %d 10:00:00 2021", "Thursday, March %d, 2021",
		"Thu, %d Mar 2021 10:00:00 GMT", "Thu %d/3/21", "Q1 20%02d", "20%02dQ1", "FY20%02d", "%02dMAR2021", "%02dDEC2021", "%02dFEB21", "2021年3月%d日", "202103%02dT1000", "%d/13/13",
	} {
		for _, rows := range []int{8, 100} {
			_, err := train(withColumn(cycle(form, rows, 28)...), Format{}, Selection{DropMissing: true})
			assert.ErrorContains(t, err, `line 2, column "c"`, form)
		}
	}
	for _, cells := range [][]string{
		append(cycle("%d", 30, 3), "l2"), append(cycle("%d", 30, 3), "n.d."), append(cycle("%d", 5, 5), "n.d.", "n.d."),
		append(cycle("%d", 100, 12), slices.Repeat([]string{"n.d."}, 300)...), append(cycle("%d", 100, 30), "12O"),
	} {
		_, err := train(withColumn(cells...), Format{}, Selection{DropMissing: true})
		assertMentions(t, err, "not a number", "--categorical")
	}
}

func TestCompactDates(t *testing.T) {
	for want, cells := range map[string][]string{
		"2021-01-31": {"20210131", "20210201", "", "20210301"}, "1999-12-31": {"19991231.0", "20000101.0", "20000102.0"},
		"2021-01-01": cycle("2021%02d", 12, 12), "2021-03-04T01:30:00Z": cycle("20210304%02d30", 5, 5),
	} {
		got, err := train(withColumn(cells...), Format{}, Selection{})
		require.NoError(t, err)
		assert.Equal(t, want, got.Inputs[0].Format(got.X[0]))
	}
	for _, cells := range [][]string{
		{"20210131", "20210201"}, {"200001", "200002", "201010"}, cycle("2021%02d", 52, 52), cycle("202101%02d", 60, 60), cycle("%d0000000", 3, 3),
	} {
		got, err := train(withColumn(cells...), Format{}, Selection{})
		require.NoError(t, err)
		assert.False(t, got.Inputs[0].Date, cells[0])
	}
	_, err := train(withColumn(cycle("202102%02d", 29, 29)...), Format{}, Selection{})
	assertMentions(t, err, "line 30", "not a date")
}

func TestASubdividedCodeMakesNumbersLabels(t *testing.T) {
	got, err := train(withColumn(append(cycle("%d", 100, 30), "12A", "12A")...), Format{}, Selection{})
	require.NoError(t, err)
	assert.Len(t, got.Inputs[0].Levels, 31)
}

func TestAKeyNeedsBothItsNameAndItsValues(t *testing.T) {
	leftOut := func(name string, cells []string, sel Selection) bool {
		got, err := train(name+withColumn(cells...)[1:], Format{}, sel)
		require.NoError(t, err, name)
		return slices.Contains(got.Remarks, name)
	}
	counter := cycle("%d", 40, 40)
	for _, name := range []string{"rownames", "ID", "Obs", "row_no", "patientId", "sample.id", "case"} {
		assert.True(t, leftOut(name, counter, Selection{}), name)
		assert.False(t, leftOut(name, counter, Selection{Inputs: []string{name, "x"}}), name)
		assert.False(t, leftOut(name, cycle("%d", 40, 8), Selection{}), name)
		assert.False(t, leftOut(name, cycle("%d.5", 40, 40), Selection{}), name)
	}
	for _, name := range []string{"depth", "dose", "acid", "cases", "rows"} {
		assert.False(t, leftOut(name, counter, Selection{}), name)
	}
	got, err := train("index,y\n1,5\n2,6\n3,8\n", Format{}, Selection{})
	require.NoError(t, err)
	assert.Equal(t, []Column{{Name: "index"}}, got.Inputs)
}

func TestGapsAreKeptAndRowsWithoutATargetAreNot(t *testing.T) {
	text := "g,t,x,y\na,1970-01-02,1,1\n,,2,2\na,NaT,-999,3\nb,1970-01-03,4,NA\nb,1970-01-04,5,5\nb,1970-01-05,6,6\n"
	got, err := train(text, Format{Missing: []string{"-999"}}, Selection{})
	require.NoError(t, err)
	assert.Equal(t, []string{"(missing)", "a", "b"}, got.Inputs[0].Levels)
	assert.Equal(t, "[1 1 1 0 NaN 2 1 NaN NaN 2 3 5 2 4 6]", fmt.Sprint(got.X))
	assert.Equal(t, []string{
		"dropped 1 row with a missing value (line 5)",
		"kept 2 rows with a gap in an input, allowing for what is unknown (lines 3, 4)",
	}, got.List())

	got, err = train(text, Format{Missing: []string{"-999"}}, Selection{DropMissing: true})
	require.NoError(t, err)
	assert.Equal(t, []int{2, 6, 7}, got.Lines)
}

func TestNewLabelsAndRespellings(t *testing.T) {
	schema := Schema{Inputs: []Column{{Name: "g", Levels: []string{"(missing)", "007", "6", "B5", "Xy", "xY"}}, {Name: "x"}}}
	p, err := OpenPoints(strings.NewReader("g,x\nb5,1\n6.00,1\n7,1\nNA,1\n,1\nC1,1\n60,1\nC1,1\n"), Format{}, schema, PointOptions{})
	require.NoError(t, err)
	b, err := p.Next(100)
	require.NoError(t, err)
	assert.Equal(t, []float64{3, 1, 2, 1, 1, 1, 0, 1, 0, 1, 6, 1, 7, 1, 6, 1}, b.X)
	assert.Regexp(t, `3 rows .*"C1" in column "g".*new level.*\(lines 7, 8, 9\)`, p.Notes().List()[1])

	_, err = readPoints("g,x\nXY,1\n", Format{}, schema, PointOptions{})
	assertMentions(t, err, "line 2", `"Xy", "xY"`)
}

func TestProblemsAreReportedTogether(t *testing.T) {
	_, err := train("a,b,c,\xb5,y\n1,5%,2021-01-01,1,1\n2x,6%,2021-02-30,1,2\n3,4\n4,7%,2021-01-03,1,\n5y,8%,2021-01-04,1,5\n", Format{}, Selection{})
	require.Error(t, err)
	lines := strings.Split(err.Error(), "\n")
	require.Len(t, lines, 5)
	for i, want := range []string{
		`column 4.*UTF-8`, `^line 2, column "b".*also on line 3, 6\)$`, `^line 3, column "a".*also on line 6\)$`,
		`^line 3, column "c".*not a date`, `^line 4.*2 cells`,
	} {
		assert.Regexp(t, want, lines[i])
	}

	_, err = train(clean, Format{}, Selection{Target: "t", Ignore: []string{"u"}})
	assertMentions(t, err, `no column "t"`, `no column "u"`)
	_, err = readPoints("z\n1\n", Format{}, mixed, PointOptions{})
	assertMentions(t, err, `no column "x"`, `no column "day"`, `no column "site"`)
	_, err = readPoints("x\n1\n2x\n"+strings.Repeat("1\n", 500)+"N.A.\n", Format{}, oneInput, PointOptions{})
	assertMentions(t, err, "line 3", "504")

	_, err = train("x,y\n1 kg,2\n"+strings.Repeat("1,2\n", 600_000), Format{}, Selection{})
	assertMentions(t, err, "the rest of the table is not checked")
	assert.Less(t, len(err.Error()), 500)
}

func TestBlankRowsNeverShiftPredictions(t *testing.T) {
	for text, schema := range map[string]Schema{
		"a,b\n1,2\n,\n3,4\n,\n":       named("y", "a", "b"),
		"a\tb\n1\t2\n\t\n3\t4\n\t\n":  named("y", "a", "b"),
		"x\n1\n\"\"\n\n3\n\"\"\n\n\n": oneInput,
	} {
		all, err := readPoints(text, Format{}, schema, PointOptions{Cells: true})
		require.NoError(t, err)
		require.Len(t, all.Cells, 3)
		assert.True(t, math.IsNaN(all.X[len(schema.Inputs)]))

		p, err := OpenPoints(strings.NewReader(text), Format{}, schema, PointOptions{Cells: true, DropMissing: true})
		require.NoError(t, err)
		b, err := p.Next(10)
		require.NoError(t, err)
		assert.Len(t, b.Cells, 2)
		_, err = p.Next(10)
		require.ErrorIs(t, err, io.EOF)
		assert.Equal(t, 1, p.Notes().Dropped.Count)
		assert.Equal(t, 1, p.Trailing())
	}
}

func TestMissingCodesInOtherColumnsAreEchoed(t *testing.T) {
	b, err := readPoints("x,y\n1,-999\n-999,2\n", Format{Missing: []string{"-999"}}, oneInput, PointOptions{Cells: true, DropMissing: true})
	require.NoError(t, err)
	assert.Equal(t, [][]string{{"1", "-999"}}, b.Cells)
}
