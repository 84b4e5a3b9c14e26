package table

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

func train(text string, f Format, sel Selection) (*Training, error) {
	return ReadTraining(strings.NewReader(text), f, sel)
}

func trainCase(t *testing.T, name string, sel Selection) (*Training, error) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("..", "..", "..", "testdata", "cases", name+".csv"))
	require.NoError(t, err)
	return train(string(text), Format{}, sel)
}

func assertMentions(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		assert.ErrorContains(t, err, part)
	}
}

const clean = "a,b,y\n1.5,-2,10\n2.5,3,20.25\n4,5,30\n"

func utf16(order unicode.Endianness, s string) string {
	s, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(s)
	if err != nil {
		panic(err)
	}
	return s
}

// savedAs holds the table clean, as different programs and people save it.
var savedAs = map[string]string{
	"clean":                 clean,
	"semicolons":            strings.ReplaceAll(clean, ",", ";"),
	"tabs":                  strings.ReplaceAll(clean, ",", "\t"),
	"pipes":                 strings.ReplaceAll(clean, ",", " | "),
	"aligned":               "  a    b  y\n1.5   -2  10 \n2.5    3  20.25\n  4    5  30\n",
	"comma and tab":         strings.ReplaceAll(clean, ",", ",\t"),
	"spaces":                strings.ReplaceAll(clean, ",", " , "),
	"CRLF":                  strings.ReplaceAll(clean, "\n", "\r\n"),
	"CR":                    strings.ReplaceAll(clean, "\n", "\r"),
	"no final newline":      strings.TrimSpace(clean),
	"BOM":                   "\uFEFF" + clean,
	"UTF-16LE":              utf16(unicode.LittleEndian, strings.ReplaceAll(clean, ",", "\t")),
	"UTF-16BE":              utf16(unicode.BigEndian, clean),
	"decimal commas":        "a;b;y\n1,5;−2;10\n2,5;3;20,25\n4;5;30\n",
	"quoted decimal commas": "a,b,y\n\"1,5\",-2,10\n\"2,5\",3,\"20,25\"\n4,5,30\n",
	"quotes":                "\"a\", \"b\",\"y\"\n\"1.5\",\"-2\",\"10\"\n2.5,3,20.25\n4,5,30\n",
	"spaces around quotes":  "\"a\" , \"b\"  , \"y\" \r\n\"1.5\" ,-2,10\n2.5,3,\"20.25\" \n4,5,\"30\" ",
	"quotes in a title":     "\"Trial 7\" by me\n\"a\"" + clean[1:],
	"sep line":              "sep=;\r\n" + strings.ReplaceAll(clean, ",", ";"),
	"title":                 "Trial 7; 5\" pipe, March\n2021\n\n" + clean,
	"padded title":          "Report,,\n,,\n" + clean,
	"metadata":              "Samples,3,\nExported,2021-03-04,by me\n" + clean,
	"comment":               "# made by me, today, twice\n" + clean,
	"group row":             "Inputs,,Output\n" + clean,
	"empty rows":            "\na,b,y\n\n1.5,-2,10\n,,\n   \n2.5,3,20.25\n4,5,30\n,,\n\n",
	"trailing separators":   strings.ReplaceAll(clean, "\n", ",\n"),
	"on rows only":          "a,b,y\n1.5,-2,10,\n2.5,3,20.25,\n4,5,30,\n",
	"on the header only":    "a,b,y,\n1.5,-2,10\n2.5,3,20.25\n4,5,30\n",
	"margin":                ",,a,b,y\n,,1.5,-2,10\n,,2.5,3,20.25\n,,4,5,30\n",
	"pandas":                ",a,b,y\n0,1.5,-2,10\n1,2.5,3,20.25\n2,4,5,30\n",
	"pandas twice":          ",Unnamed: 0,a,b,y\n0,0,1.5,-2,10\n1,1,2.5,3,20.25\n2,2,4,5,30\n",
	"R write.csv":           "\"\",\"a\",\"b\",\"y\"\n\"1\",1.5,-2,10\n\"2\",2.5,3,20.25\n\"7\",4,5,30\n",
	"R write.csv2":          "\"\";\"a\";\"b\";\"y\"\n\"1\";1,5;-2;10\n\"2\";2,5;3;20,25\n\"7\";4;5;30\n",
	"R write.table":         "\"a\" \"b\" \"y\"\n\"1\" 1.5 -2 10\n\"2\" 2.5 3 20.25\n\"7\" 4 5 30\n",
	"R row names":           "a\tb\ty\nFiat\t1.5\t-2\t10\nVolvo 142\t2.5\t3\t20.25\nSaab\t4\t5\t30\n",
	"NumPy with commas":     "# a, b, y\n1.5 -2 10\n2.5 3 20.25\n4 5 30\n",
	"NumPy, close commas":   "# made by me\n#a,b,y\n1.5 -2 10\n2.5 3 20.25\n4 5 30\n",
	"NumPy above tabs":      "# a, b, y\n1.5\t-2\t10\n2.5\t3\t20.25\n4\t5\t30\n",
	"NumPy":                 "# a b y\n1.5e+00 -2e+00 1e+01\n2.5 3 20.25\n4 5 30\n",
}

func TestSavedFilesGiveTheCleanResult(t *testing.T) {
	for name, text := range savedAs {
		t.Run(name, func(t *testing.T) {
			for _, sel := range []Selection{{}, {Target: "Y"}, {Target: "y", Inputs: []string{"a", "b"}}} {
				got, err := ReadTraining(iotest.OneByteReader(strings.NewReader(text)), Format{}, sel)
				require.NoError(t, err)
				assert.Equal(t, Schema{Inputs: []Column{{Name: "a"}, {Name: "b"}}, Target: "y"}, got.Schema)
				assert.Equal(t, []float64{1.5, -2, 2.5, 3, 4, 5}, got.X)
				assert.Equal(t, []float64{10, 20.25, 30}, got.Y)
			}
		})
	}
}

func TestTraining(t *testing.T) {
	type row = []float64
	for _, c := range []struct {
		name, text string
		f          Format
		sel        Selection
		names      string
		x, y       row
	}{
		{name: "no header", text: "1,2,3\n4,5,6", names: "x1 x2 y", x: row{1, 2, 4, 5}, y: row{3, 6}},
		{name: "one bare row", text: "1,5;2,5", names: "x1 y", x: row{1.5}, y: row{2.5}},
		{name: "title, no header", text: "Data,,\n1,2,3,\n4,5,6,", names: "x1 x2 y", x: row{1, 2, 4, 5}, y: row{3, 6}},
		{name: "labels, no header", text: "y,1,2\nn,3,4", sel: Selection{Target: "y", Categorical: []string{"x1"}}, names: "x1 x2 y", x: row{1, 1, 0, 3}, y: row{2, 4}},
		{name: "title with a comma", text: "Run 3, July\nx,y\n1,2", names: "x y", x: row{1}, y: row{2}},
		{name: "title that names a column", text: "target,y\nx,y\n1,2", sel: Selection{Target: "y"}, names: "x y", x: row{1}, y: row{2}},
		{name: "pandas numbering", text: ",0,1\n0,5,6", names: "0 1", x: row{5}, y: row{6}},
		{name: "--header", text: "400,y\n5,6", f: Format{Header: true}, names: "400 y", x: row{5}, y: row{6}},
		{name: "header by its names", text: "400,t\n5,6", sel: Selection{Target: "t"}, names: "400 t", x: row{5}, y: row{6}},
		{name: "--no-header", text: "0,1\n5,6", f: Format{NoHeader: true}, names: "x1 y", x: row{0, 5}, y: row{1, 6}},
		{name: "--skip", text: "1,2\nu,v\nx,y\n5,6", f: Format{Skip: 2}, names: "x y", x: row{5}, y: row{6}},
		{name: "--delimiter", text: "x y\n1 200", f: Format{Delimiter: "space"}, names: "x y", x: row{1}, y: row{200}},
		{name: "--decimal point", text: "x;y\n1,234;5.678", f: Format{Decimal: "point"}, names: "x y", x: row{1234}, y: row{5.678}},
		{name: "--decimal comma", text: "x;y\n1,234;5.678", f: Format{Decimal: ","}, names: "x y", x: row{1.234}, y: row{5678}},
		{name: "mark from another column", text: "x;y\n1,234;0,5", names: "x y", x: row{1.234}, y: row{0.5}},
		{name: "grouping from the column", text: "x;y\n1.234;1 000\n1.234,5;2", names: "x y", x: row{1234, 1234.5}, y: row{1000, 2}},
		{name: "three decimals", text: "x,y\n1.234,5.678", names: "x y", x: row{1.234}, y: row{5.678}},
		{name: "ignored columns", text: "n,x,n,y\n\"1,2\",1.5,\"a\n;\",2\n\xff,3,,4", sel: Selection{Ignore: []string{"n"}}, names: "x y", x: row{1.5, 3}, y: row{2, 4}},
		{name: "inch marks", text: "n\tx\ty\n5\" pipe\t1\t2\n6\"\t3\t4\n", sel: Selection{Ignore: []string{"n"}}, names: "x y", x: row{1, 3}, y: row{2, 4}},
		{name: "ignored last column", text: "x,y,note\n1,2,hi", sel: Selection{Ignore: []string{"NOTE"}}, names: "x y", x: row{1}, y: row{2}},
		{name: "inputs in order given", text: "a,b,c,d\n1,2,3,4", sel: Selection{Target: "b", Inputs: []string{"d", "a"}}, names: "d a b", x: row{4, 1}, y: row{2}},
		{name: "case tells apart", text: "t,T,y\n1,2,3", sel: Selection{Inputs: []string{"T"}}, names: "T y", x: row{2}, y: row{3}},
		{name: "row numbers on request", text: ",y\n7,3", sel: Selection{Inputs: []string{"column1"}}, names: "column1 y", x: row{7}, y: row{3}},
		{name: "times", text: "t,y\n1970-01-02T12:00:00+06:00,1\n1969-12-31 06:00,2\n1970-01-01T18:00:00.000Z,3\n3 Jan 1970,4", names: "t y", x: row{1.25, -0.75, 0.75, 2}, y: row{1, 2, 3, 4}},
		{name: "times alone", text: "t,y\n06:00,1\n18:00:00,2\n12:00:00+06:00,3", names: "t y", x: row{0.25, 0.75, 0.25}, y: row{1, 2, 3}},
		{name: "Excel's times", text: "t,y\n0:45:00,1\n6:00,2\n36:00:00,3\n120:00:00,4\n6:00 PM,5", names: "t y", x: row{0.03125, 0.25, 1.5, 5, 0.75}, y: row{1, 2, 3, 4, 5}},
		{name: "R's timestamps", text: "\"t\" \"x\" \"y\"\n\"1\" 1970-01-02 06:00:00 7 1\n\"2\" 1970-01-02 12:00:00 8 2", names: "t x y", x: row{1.25, 7, 1.5, 8}, y: row{1, 2}},
		{name: "without row names", text: "\"x\" \"t\" \"y\"\n7 1970-01-02 06:00:00 1.5\n8 1970-01-02 12:00:00 2", names: "x t y", x: row{7, 1.25, 8, 1.5}, y: row{1.5, 2}},
		{name: "with a bare midnight", text: "t y\n1970-01-02 1\n1970-01-02 12:00:00 2\n1970-01-03 3", names: "t y", x: row{1, 1.5, 2}, y: row{1, 2, 3}},
		{name: "a date and a time column", text: "d t y\n1970-01-02 06:00:00 1\n1970-01-03 12:00:00 2", names: "d t y", x: row{1, 0.25, 2, 0.5}, y: row{1, 2}},
		{name: "dates and spaces", text: "t y\n1970-01-02 1\n1970-01-03 2", names: "t y", x: row{1, 2}, y: row{1, 2}},
		{name: "ignored Windows-1252 name", text: "\xb0C,x,y\n1,2,3", sel: Selection{Inputs: []string{"x"}}, names: "x y", x: row{2}, y: row{3}},
		{name: "--missing with spaces or a decimal comma", text: "x;y\n?;1\n1;-9,50\n0,5;2", f: Format{Missing: []string{" ? ", "-9,5"}}, sel: Selection{DropMissing: true}, names: "x y", x: row{0.5}, y: row{2}},
		{name: "--missing", text: "x;y\n?;1\n1;-999\n2;-999,0\n-9,99e2;4\n0,5;-99", f: Format{Missing: []string{"-999", "?"}}, sel: Selection{DropMissing: true}, names: "x y", x: row{0.5}, y: row{-99}},
		{name: "--missing in labels and dates", text: "g,t,y\na,-,1\n-,1970-01-02,2\na,1970-01-03,3", f: Format{Missing: []string{"-"}}, sel: Selection{DropMissing: true}, names: "g t y", x: row{0, 2}, y: row{3}},
		{name: "found labels, no header", text: "b,1\na,2\nb,3", names: "x1 y", x: row{1, 0, 1}, y: row{1, 2, 3}},
		{name: "identifier on request", text: "g,y\nb,1\na,2", sel: Selection{Inputs: []string{"g"}}, names: "g y", x: row{1, 0}, y: row{1, 2}},
		{name: "other separators", text: "x;y\n1'234,5;1 234,567\n−1,5e−1;2\u00a0000", names: "x y", x: row{1234.5, -0.15}, y: row{1234.567, 2000}},
		{name: "day first", text: "t,y\n02/01/1970,1\n13/01/1970,2", names: "t y", x: row{1, 12}, y: row{1, 2}},
		{name: "month first", text: "t,y\n2/1/1970 6:00 PM,1\n1/13/1970,2", names: "t y", x: row{31.75, 12}, y: row{1, 2}},
		{name: "--date-order", text: "t,y\n02.01.70,1", f: Format{DateOrder: "dmy"}, names: "t y", x: row{1}, y: row{1}},
		{name: "--exact-levels", text: "g,y\naa,1\nAa,2", sel: Selection{Categorical: []string{"g"}, ExactLevels: true}, names: "g y", x: row{1, 0}, y: row{1, 2}},
	} {
		t.Run(c.name, func(t *testing.T) {
			got, err := train(c.text, c.f, c.sel)
			require.NoError(t, err)
			var names []string
			for _, column := range got.Inputs {
				names = append(names, column.Name)
			}
			assert.Equal(t, c.names, strings.Join(append(names, got.Target), " "))
			assert.Equal(t, c.x, got.X)
			assert.Equal(t, c.y, got.Y)
		})
	}
}

func TestTrainingErrors(t *testing.T) {
	noise, labels := Selection{NoiseSD: "s"}, Selection{Categorical: []string{"g"}}
	for _, c := range []struct {
		text, want string // want is split at |
		f          Format
		sel        Selection
	}{
		{text: " \n,,\n", want: "empty"},
		{text: "x,y\n", want: "no rows"},
		{text: "x\n1\n", want: "needs an input"},
		{text: "PK\x03\x04\x14\x00", want: "not text"},
		{text: "x,y\n1,2\n3\n", want: "line 3|1 cells"},
		{text: "1\n2,3\n4,5\n", want: "line 2"},
		{text: "x,y\n1,0,5\n2,0,7\n", want: "line 1|2 names|3 cells"},
		{text: "x,y,n\n1,2,\"open\n3,4,b\n", sel: Selection{Ignore: []string{"n"}}, want: "line 2|quote"},
		{text: "x,y,n\n1,2,\"a\" b\n3,4,\"c\"\n", sel: Selection{Ignore: []string{"n"}}, want: "line 2|quote"},
		{text: "x,y,m,n\n1,2,5\" pipe,\"open\n3,4,a,b\n", sel: Selection{Ignore: []string{"m", "n"}}, want: "line 2|quote"},
		{text: "\"Trial 7\n" + clean, want: "line 1|closing quote"},
		{text: "x,y\nm,kg\n1,2\n", want: "line 1|line 2|--skip 1"},
		{text: "0,1\n0.5,2\n", want: "--no-header|--header"},
		{text: "400,y\n1,2\n", want: `line 1|"y"|--header`},
		{text: "0.2.1,5\n1,2\n", want: `line 1|"0.2.1"`},
		{text: "x,y\n\"1,234\",2.5\n", want: `line 2|"x"|"1,234"|--decimal`},
		{text: "x;y\n1.234;2\n", want: `line 2|"1.234"|--decimal`},
		{text: "x;y\n1.234;0,5\n", want: `line 2|"1.234"|--decimal`},
		{text: "x;y\n0,5;1\n0,7;1\n0.9;1\n", want: `line 4|"0.9"|decimal mark`},
		{text: "t,y\n03/04/2021,1\n", want: `line 2|"t"|"03/04/2021"|--date-order`},
		{text: "t,y\n13/04/21,1\n", want: "--date-order"},
		{text: "t,y\n13/04/2021,1\n04/13/2021,1\n", want: "line 3|order dmy"},
		{text: "t,y\n2021-02-28,1\n2021-02-30,1\n", want: "line 3|not a date"},
		{text: "t,y\n2021-02-28T25:00,1\n", want: "line 2|time"},
		{text: "x,t\n1,2021-02-28\n", want: "dates|--target"},
		{text: "x,y\n1,2\n-Inf,3\n", want: `line 3|"x"|"-Inf"|finite`},
		{text: "x,y\n1,2\n1,1e999\n", want: "line 3|finite"},
		{text: "x,y\n1,2\n2021_03,3\n", want: "line 3|not a number"},
		{text: "x,y\n1,\n,3\n", sel: Selection{DropMissing: true}, want: "each of the 2 rows"},
		{text: "g,y\nred,1\nblue,2\n", want: `needs an input|"g"|--categorical`},
		{text: "name,2020,2021\nAda,1,2\nBo,3,4\n", want: "line 1|--header"},
		{text: "g,x,y\na,1,1\nb,2,2\nc,3,6\nMean,2,3\n", want: `line 5|"Mean"`},
		{text: "Temp (\xb0C),y\n1,2\n", want: "column 1|UTF-8"},
		{text: "x,Temp (\xb0C)\n1,2\n", sel: Selection{Target: "Temp (°C)"}, want: "UTF-8"},
		{text: "x,y,g\n1,1,\n2,2,a\n3,3,\n4,4,a\n5,5,\n6,6,b\n7,7,\n", want: `line 3|"g"|--target`},
		{text: "x,g\n1,red\n", want: `"g"|--target`},
		{text: "g,y\nred,1\nRed,2\n", sel: labels, want: `line 3|"Red"|"red"|--exact-levels`},
		{text: "g,y\nred,1\nred\x00\u200b,2\n", sel: labels, want: `line 3|"red"|--exact-levels`},
		{text: "g,y\nM\xfcller,1\n", sel: labels, want: "line 2|UTF-8"},
		{text: "g,y\na,1\nb,2\nTotal,3\n,\n", sel: labels, want: `line 4|"Total"`},
		{text: "x,y,s\n1,2,-0.1\n", sel: noise, want: `line 2|"s"|"-0.1"|negative`},
		{text: "x,y,s\n1,2,\n", sel: noise, want: `line 2|"s"|--drop-missing`},
		{text: "x,y\n1,1\n2,2\n3,4\n,7\n", want: "line 5|sums up"},
		{text: "x,y,s\n1,2,1e200\n", sel: noise, want: "too large"},
		{text: "x,x,y\n1,2,3\n", want: "columns 1 and 2|rename"},
		{text: "x,y,y\n1,2,3\n", want: "columns 2 and 3"},
		{text: "x,,y\n1,2,3\n", want: "column 2|no name|column2"},
		{text: clean, sel: Selection{Target: "z"}, want: `no column "z"|"a", "b", "y"`},
		{text: clean, sel: Selection{Target: "a", Inputs: []string{"a"}}, want: "both"},
		{text: clean, sel: Selection{Inputs: []string{"y"}}, want: "--target"},
		{text: clean, sel: Selection{NoiseVar: "a", NoiseSD: "b"}, want: "not both"},
		{text: clean, f: Format{Missing: []string{"-999,-888"}}, want: "once for each"},
		{text: clean, f: Format{Missing: []string{"\xff"}}, want: "not UTF-8"},
		{text: clean, f: Format{Delimiter: "ab"}, want: "--delimiter"},
		{text: clean, f: Format{Decimal: "x"}, want: "--decimal"},
		{text: clean, f: Format{DateOrder: "x"}, want: "--date-order"},
		{text: clean, f: Format{Skip: -1}, want: "--skip"},
		{text: clean, f: Format{Skip: 9}, want: "empty"},
		{text: clean, f: Format{Header: true, NoHeader: true}, want: "contradict"},
	} {
		t.Run(c.text, func(t *testing.T) {
			_, err := train(c.text, c.f, c.sel)
			assertMentions(t, err, strings.Split(c.want, "|")...)
		})
	}
}

func TestCases(t *testing.T) {
	base, err := trainCase(t, "base", Selection{})
	require.NoError(t, err)
	dates, err := trainCase(t, "dates", Selection{})
	require.NoError(t, err)
	times, err := trainCase(t, "unix_times", Selection{})
	require.NoError(t, err)
	require.Len(t, base.X, 33)
	assert.True(t, dates.Inputs[0].Date)
	for i, x := range base.X {
		assert.Equal(t, 18687+224*x, dates.X[i]) // weekly from 2021-03-01
		assert.Equal(t, 1.7e12+3200*x, times.X[i])
	}

	_, err = trainCase(t, "mistyped_cell", Selection{DropMissing: true})
	assertMentions(t, err, "line 9", `"x"`, "0.2.1")
	rest, err := trainCase(t, "missing_cell", Selection{DropMissing: true})
	require.NoError(t, err)
	assert.Equal(t, 2, rest.Dropped.Count)
	assert.Equal(t, []int{6, 8}, rest.Lines[4:6])
}

func TestLevelsNoiseAndLines(t *testing.T) {
	text := "Title\r\ng,y,s\r\n\"z\nz\",1,0.5\r\n\r\ngone,,1\r\nNA,2,2\r\ne\u0301,3,0\r\né,4,3\r\n"
	got, err := train(text, Format{}, Selection{Categorical: []string{"g"}, NoiseSD: "s", DropMissing: true})
	require.NoError(t, err)
	assert.Equal(t, &Training{
		Schema: Schema{Inputs: []Column{{Name: "g", Levels: []string{"NA", "z\nz", "é"}}}, Target: "y", Noise: "s", NoiseIsSD: true},
		Data:   Data{X: []float64{1, 0, 2, 2}, Y: []float64{1, 2, 3, 4}, NoiseVar: []float64{0.25, 4, 0, 9}, Lines: []int{3, 7, 8, 9}},
		Notes:  Notes{Dropped: Tally{1, []int{6}}},
	}, got)
}

// endless repeats a byte, and fails if it is read far past the limits.
type endless struct {
	b    byte
	read int
}

func (e *endless) Read(p []byte) (int, error) {
	e.read += len(p)
	if e.read > 4*maxRowBytes {
		return 0, errors.New("read too far")
	}
	for i := range p {
		p[i] = e.b
	}
	return len(p), nil
}

func TestLimits(t *testing.T) {
	for _, start := range []string{"", "x,y\n1,2\n3,", "x,y\n1,2\n3,\""} {
		_, err := ReadTraining(io.MultiReader(strings.NewReader(start), &endless{b: 'a'}), Format{}, Selection{})
		assert.ErrorContains(t, err, "limit of 1 MiB")
	}
	wide := func(n int) string { return strings.Repeat("1,", n-1) + "2\n" }
	got, err := train(wide(maxColumns), Format{}, Selection{})
	require.NoError(t, err)
	assert.Len(t, got.X, maxColumns-1)
	_, err = train(wide(maxColumns+1), Format{}, Selection{})
	assert.ErrorContains(t, err, "limit of 10000 columns")

	text := []byte("g,y\n")
	for i := range MaxLevels + 1 {
		text = fmt.Appendf(text, "id%d,1\n", i)
	}
	_, err = train(string(text), Format{}, Selection{Categorical: []string{"g"}})
	assertMentions(t, err, "line 1002", "1000 levels", "--group")
}

func TestAGroupHasAnyNumberOfLabels(t *testing.T) {
	const groups = 3 * MaxLevels
	text := []byte("x,Batch,y\n")
	for i := range 2 * groups {
		text = fmt.Appendf(text, "%d,%d,1\n", i, i%groups)
	}
	for _, sel := range []Selection{{Groups: []string{"batch"}}, {Groups: []string{"Batch"}, Inputs: []string{"x"}, Categorical: []string{"Batch"}}} {
		got, err := train(string(text), Format{}, sel)
		require.NoError(t, err)
		require.Len(t, got.Inputs, 2)
		assert.True(t, got.Inputs[1].Group)
		assert.Len(t, got.Inputs[1].Levels, groups)
	}
}

// A spreadsheet saves every row that was ever formatted.
func TestMoreEmptyRowsThanAreSampled(t *testing.T) {
	empty := strings.Repeat(",,"+strings.Repeat(" ", 100)+"\n", 3*maxRowBytes/100)
	got, err := train(clean+empty+"7,8,9\n", Format{}, Selection{})
	require.NoError(t, err)
	assert.Equal(t, []float64{10, 20.25, 30, 9}, got.Y)
}

func TestFaultsPastTheFirstRows(t *testing.T) {
	const n = 2 * maxRowBytes / 100
	long := "x;n;y\r\n" + strings.Repeat("1;"+strings.Repeat("n", 100)+";2\r\n", n)
	sel := Selection{Ignore: []string{"n"}}
	got, err := train(long+"0,5;;3\r\n1,234;;4", Format{}, sel)
	require.NoError(t, err)
	assert.Equal(t, []float64{1, 0.5, 1.234}, got.X[n-1:])
	assert.Equal(t, n+3, got.Lines[n+1])

	_, err = train(long[:8]+";5\" pipe;2\n"+long[7:]+"1;\"open;2\n1;6\" pipe;2\n", Format{}, sel)
	assertMentions(t, err, fmt.Sprint("line ", n+3), "quote")

	broken := errors.New("disk failed")
	for _, text := range []string{"", "x;n;y\n1;;2\n", long} {
		_, err = ReadTraining(io.MultiReader(strings.NewReader(text), iotest.ErrReader(broken)), Format{}, sel)
		assert.ErrorIs(t, err, broken)
	}
}

func TestQuotesInsideBareCellsAreText(t *testing.T) {
	for text, want := range map[string][]string{
		"\"x\",\"n\",\"y\"\n1,3\" pipe,2\n2,5\" pipe,4\n":                     {`3" pipe`, `5" pipe`},
		"x\tn\ty\n1\the said, \"hi\"\t2\n2\tplain\t4\n":                       {`he said, "hi"`, "plain"},
		"x,n,y\n" + strings.Repeat("1,plain,2\n", 250_000) + "2,5\" pipe,4\n": {`5" pipe`, "plain"},
		"x,n,y\n1,\"a;1;2;3;b\",2\n2,\"c;4;5;6;d\",4\n":                       {"a;1;2;3;b", "c;4;5;6;d"},
	} {
		got, err := ReadTraining(strings.NewReader(text), Format{}, Selection{Categorical: []string{"n"}})
		require.NoError(t, err, want)
		assert.Equal(t, want, got.Inputs[1].Levels)
	}
}
