package modelfile

// Mixture is Gaussian processes under a gate.
type Mixture struct {
	Gate string `json:"gate"`
	// Tree is absent under the centroid gate, which the experts' rows define.
	Tree *Node `json:"tree,omitempty"`

	MixtureRecord

	Experts []Expert `json:"experts"`
}

// MixtureRecord is what a mixture's fit knows and its experts do not.
type MixtureRecord struct {
	Chosen      bool `json:"chosen,omitempty"` // the number of experts, by the data
	AutoKernel  bool `json:"auto_kernel,omitempty"`
	KeepCopies  bool `json:"keep_copies,omitempty"`
	AllLengths  bool `json:"all_lengths,omitempty"`
	Copies      int  `json:"copies,omitempty"`
	Evaluations int  `json:"evaluations,omitempty"`
	Interrupted bool `json:"interrupted,omitempty"`

	Pooled map[string]float64 `json:"pooled,omitempty"` // by the first fit, which the experts inherit
}

// Expert is one Gaussian process, and the number of each of its rows in the table.
type Expert struct {
	Rows []int `json:"rows"`
	GP   *GP   `json:"gp"`
}

// Node with no Parts is the next expert, depth first. With a Cut it is a split
// of two parts, and without one the average of its parts.
type Node struct {
	Cut   *Cut   `json:"cut,omitempty"`
	Parts []Node `json:"parts,omitempty"`
}

// Cut gives the second part the weight 1/(1 + exp((Threshold − x)/Width)), where
// x is input Column, from 0. If Fringe exceeds Width, 2% of the weight is the
// same with Fringe for Width. For a categorical input the weight is 1 at the
// levels that Second marks. If Column is −1, it is ½ everywhere.
type Cut struct {
	Column    int     `json:"column"`
	Threshold float64 `json:"threshold,omitempty"`
	Width     float64 `json:"width,omitempty"`
	Fringe    float64 `json:"fringe,omitempty"`
	Second    []bool  `json:"second,omitempty"`
}
