// Package modelfile is the saved form of a model: one self-contained JSON
// document, with a format version.
//
// These types are the format. A file that a release has written must open in
// every later one, so change them only by adding, or with a new Version and a
// migration in Read.
package modelfile

const (
	format = "kernfit model"
	// Version is the newest format that this code reads, and the one it writes.
	Version = 1
)

// The kinds of model.
const (
	KindGP      = "gp"
	KindMixture = "mixture"
)

// File is a model of any kind.
type File struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	Kind    string `json:"kind"`

	GP      *GP      `json:"gp,omitempty"`
	Mixture *Mixture `json:"mixture,omitempty"`
}

// GP is one Gaussian process.
type GP struct {
	Columns  Columns            `json:"columns"`
	Settings Settings           `json:"settings"`
	Params   map[string]float64 `json:"params"`
	NLL      float64            `json:"nll"`
	Record   Record             `json:"record,omitzero"`
	Data     Data               `json:"data"`
}

// Columns describes the table that the data came from.
type Columns struct {
	Inputs    []string            `json:"inputs"`
	Levels    map[string][]string `json:"levels,omitempty"`
	Dates     []string            `json:"dates,omitempty"` // columns in days since 1970
	Target    string              `json:"target,omitempty"`
	Noise     string              `json:"noise,omitempty"`
	NoiseIsSD bool                `json:"noise_is_sd,omitempty"`
}

// Settings are the options that define the model and its search.
type Settings struct {
	Kernel     string `json:"kernel"`
	Trend      string `json:"trend"`
	LogTarget  bool   `json:"log_target,omitempty"`
	LearnNoise bool   `json:"learn_noise,omitempty"`
	Restricted bool   `json:"restricted,omitempty"`
	Exact      bool   `json:"exact,omitempty"`
	KeepCopies bool   `json:"keep_copies,omitempty"`
	AllLengths bool   `json:"all_lengths,omitempty"`
	Neighbors  int    `json:"neighbors,omitempty"`

	Fix    map[string]float64 `json:"fix,omitempty"`
	Start  map[string]float64 `json:"start,omitempty"`
	Bounds map[string]Bound   `json:"bounds,omitempty"`
	Priors map[string]Prior   `json:"priors,omitempty"`
	Scales *Scales            `json:"scales,omitempty"`

	Method   string `json:"method,omitempty"`
	Restarts int    `json:"restarts,omitempty"`
	Seed     uint64 `json:"seed,omitempty"`
	Shard    [2]int `json:"shard,omitzero"` // index, count
}

// Bound leaves out a High of +Inf.
type Bound struct {
	Low  float64 `json:"low"`
	High float64 `json:"high,omitempty"`
}

// Prior is log-normal.
type Prior struct {
	Median float64 `json:"median"`
	LogSD  float64 `json:"log_sd"`
}

// Scales are those of a larger table that the data is part of.
type Scales struct {
	Inputs []Scale `json:"inputs"`
	Target Scale   `json:"target"`
}

// Scale describes one column.
type Scale struct {
	Centre  float64 `json:"centre"`
	Spread  float64 `json:"spread"`
	Span    float64 `json:"span"`
	Spacing float64 `json:"spacing"`
}

// Record is how the parameters were found.
type Record struct {
	Auto        bool               `json:"auto,omitempty"`
	Copies      int                `json:"copies,omitempty"`
	Pooled      map[string]float64 `json:"pooled,omitempty"`
	Jitter      bool               `json:"jitter,omitempty"`
	Neighbors   int                `json:"neighbors,omitempty"`
	Terms       int                `json:"terms,omitempty"`
	Interrupted bool               `json:"interrupted,omitempty"`
	Evaluations int                `json:"evaluations,omitempty"`
	AtLower     []string           `json:"at_lower,omitempty"`
	AtUpper     []string           `json:"at_upper,omitempty"`
	Searches    []Search           `json:"searches,omitempty"`
}

// Search is the starts of one kernel.
type Search struct {
	Kernel string  `json:"kernel"`
	Score  float64 `json:"score"`
	Starts []Start `json:"starts"`
}

// Start is one search. One that failed has no Params and no NLL.
type Start struct {
	Index     int                `json:"index"`
	Optimum   int                `json:"optimum"`
	NLL       float64            `json:"nll,omitempty"`
	Params    map[string]float64 `json:"params,omitempty"`
	Stop      string             `json:"stop"`
	Error     string             `json:"error,omitempty"`
	Values    int                `json:"values"`
	Gradients int                `json:"gradients"`
	Hessians  int                `json:"hessians"`
	Trace     [][2]float64       `json:"trace,omitempty"` // values so far, best nll
}

// Data is the training rows. X holds them end to end.
type Data struct {
	X        Numbers `json:"x"`
	Y        Numbers `json:"y"`
	NoiseVar Numbers `json:"noise_var,omitempty"`
}
