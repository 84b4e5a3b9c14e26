package tune

import (
	"encoding/json"

	"github.com/kernfit/kernfit/internal/nullable"
)

type trialJSON struct {
	X        []nullable.Float
	Value    nullable.Float
	Outputs  []nullable.Float
	Partial  bool      `json:",omitempty"`
	Means    []float64 `json:",omitempty"`
	Feasible bool
}

func (t Trial) toJSON() trialJSON {
	list := nullable.Convert[nullable.Float, float64]
	return trialJSON{list(t.X), nullable.Float(t.Value), list(t.Outputs), t.Partial, t.Means, t.Feasible}
}

func (t trialJSON) trial() Trial {
	list := nullable.Convert[float64, nullable.Float]
	return Trial{list(t.X), float64(t.Value), list(t.Outputs), t.Partial, t.Means, t.Feasible}
}

// MarshalJSON implements json.Marshaler.
func (t Trial) MarshalJSON() ([]byte, error) { return json.Marshal(t.toJSON()) }

// UnmarshalJSON implements json.Unmarshaler.
func (t *Trial) UnmarshalJSON(text []byte) error {
	var in trialJSON
	err := json.Unmarshal(text, &in)
	*t = in.trial()
	return err
}

type resultJSON struct {
	trialJSON
	Noisy    bool
	Mean, SD float64
	Seen     Trial
}

// MarshalJSON writes the result's own fields beside those of its Trial.
func (r Result) MarshalJSON() ([]byte, error) {
	return json.Marshal(resultJSON{r.toJSON(), r.Noisy, r.Mean, r.SD, r.Seen})
}

// UnmarshalJSON implements json.Unmarshaler.
func (r *Result) UnmarshalJSON(text []byte) error {
	var in resultJSON
	err := json.Unmarshal(text, &in)
	*r = Result{in.trial(), in.Noisy, in.Mean, in.SD, in.Seen}
	return err
}
