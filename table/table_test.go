package table_test

import (
	"context"
	"fmt"
	"log"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernfit/kernfit"
	"github.com/kernfit/kernfit/gp"
	"github.com/kernfit/kernfit/table"
)

// plots has a yield of 2 for each unit of dose, 10 more in the south, and 1 more each week.
func plots() string {
	text := "id;site;sown;dose;yield;grade\n"
	for i := range 24 {
		site, week, dose := i%2, i%3, float64(i*5%8)
		yield := 2*dose + float64(10*site+week) + float64(i%5-2)/50
		text += fmt.Sprintf("%d;%s;2021-03-%02d;%v;%.2f;%s\n", i, []string{"north", "south"}[site], 1+7*week, dose, yield, []string{"low", "fair", "high"}[int(yield+1)/9])
	}
	return strings.ReplaceAll(text, ".", ",") + "24;north;2021-03-01;-999;7;low\n25;north;2021-03-01;1;;\n"
}

func Example() {
	data, err := table.Read(strings.NewReader(plots()), table.Format{Missing: []string{"-999"}}, table.Columns{Ignore: []string{"grade"}})
	if err != nil {
		log.Fatal(err)
	}
	model, err := kernfit.Fit(context.Background(), data.X, data.Y, data.Options)
	if err != nil {
		log.Fatal(err)
	}
	points, err := table.ReadPoints(strings.NewReader("dose,sown,site\n3,2021-03-08,South\n"), table.Format{}, model.Options())
	if err != nil {
		log.Fatal(err)
	}
	pred, err := model.Predict(points.X)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(strings.Join(data.Notes, "\n"))
	fmt.Printf("%.0f\n", pred.Mean)
	// Output:
	// column "id" is left out, as an identifier or a remark
	// dropped 1 row with a missing value (line 27)
	// kept 1 row with a gap in an input, allowing for what is unknown (line 26)
	// [17]
}

func TestClassesAndPointsThatRememberTheMissingCode(t *testing.T) {
	data, err := table.Read(strings.NewReader(plots()), table.Format{Missing: []string{"-999"}}, table.Columns{Ignore: []string{"yield"}})
	require.NoError(t, err)
	assert.Nil(t, data.Y)
	data.Options.PlugIn = true
	c, err := kernfit.FitClasses(t.Context(), data.X, data.Labels, data.Options)
	require.NoError(t, err)

	text := "site,sown,dose\nnorth,2021-03-01,0\nsouth,2021-03-15,7\n,,\neast,2021-03-01,-999\n"
	points, err := table.ReadPoints(strings.NewReader(text), table.Format{}, c.Options())
	require.NoError(t, err)
	assert.Equal(t, []int{2, 3, 4, 5}, points.Lines)
	assert.Equal(t, "[3 18687 NaN]", fmt.Sprint(points.X.RawRowView(3)))
	assert.Len(t, points.Notes, 2)
	likeliest, err := c.Predict(points.X)
	require.NoError(t, err)
	assert.Equal(t, []string{"low", "high"}, likeliest[:2])
}

func TestColumnsReachTheOptions(t *testing.T) {
	text := "batch,size,n,y\n1,5,10,2\n2,6,12,3\n1,5,9,4\n"
	data, err := table.Read(strings.NewReader(text), table.Format{}, table.Columns{Groups: []string{"batch"}, Categorical: []string{"size"}, Trials: "N"})
	require.NoError(t, err)
	assert.Equal(t, []string{"batch"}, data.Options.Groups)
	assert.Equal(t, []string{"5", "6"}, data.Options.Levels["size"])
	assert.Equal(t, "n", data.Options.Trials)

	data, err = table.Read(strings.NewReader(text), table.Format{}, table.Columns{Classes: true, NoiseSD: "n"})
	require.NoError(t, err)
	assert.Equal(t, []string{"2", "3", "4"}, data.Labels)
	assert.Equal(t, []float64{100, 144, 81}, data.Options.NoiseVar)
}

func TestFaultsAreNamed(t *testing.T) {
	_, err := table.Read(strings.NewReader("x,y\n1,2\n2x,3\n"), table.Format{}, table.Columns{})
	require.ErrorContains(t, err, `line 3, column "x"`)
	_, err = table.ReadPoints(strings.NewReader("x\n"), table.Format{}, gp.Options{Names: []string{"x"}})
	require.ErrorContains(t, err, "no rows")
	_, err = table.ReadPoints(strings.NewReader("x\n1\n"), table.Format{}, gp.Options{})
	require.ErrorContains(t, err, "fitted model")
}
