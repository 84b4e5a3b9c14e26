package model

import (
	"encoding/json"
	"fmt"
	"slices"
)

// GroupNames lists the inputs that only label the rows.
type GroupNames []string

// JoinGroups puts one name, which may be empty, before others.
func JoinGroups(first string, others []string) GroupNames {
	if first == "" || slices.Contains(others, first) {
		return slices.Clone(others)
	}
	return append(GroupNames{first}, others...)
}

// MarshalJSON writes a single name bare, as the checksum of format 2 has it.
func (g GroupNames) MarshalJSON() ([]byte, error) {
	if len(g) == 1 {
		return json.Marshal(g[0])
	}
	return json.Marshal([]string(g))
}

// UnmarshalJSON reads a list, or a single name.
func (g *GroupNames) UnmarshalJSON(text []byte) error {
	var only string
	if json.Unmarshal(text, &only) == nil {
		*g = JoinGroups(only, nil)
		return nil
	}
	return json.Unmarshal(text, (*[]string)(g))
}

func (g GroupNames) check(names []string) error {
	for i, name := range g {
		switch {
		case !slices.Contains(names, name):
			return fmt.Errorf("the group %q must be one of the inputs %q", name, names)
		case slices.Contains(g[:i], name):
			return fmt.Errorf("the group %q is named twice", name)
		case i+1 == len(names):
			return fmt.Errorf("every one of the inputs %q is a group: the kernel needs one that is not", names)
		}
	}
	return nil
}
