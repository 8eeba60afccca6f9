package fault

import (
	"fmt"
	"strconv"
	"strings"
)

// Share is a part of a whole, from 0 to 1. People write it as 5%, or as 0.05.
type Share float64

// UnmarshalText reads either form.
func (s *Share) UnmarshalText(text []byte) error {
	number, isPercent := strings.CutSuffix(strings.TrimSpace(string(text)), "%")
	if number = strings.TrimSpace(number); isPercent {
		number += "e-2" // Dividing would not give the nearest number, and so not read back what was written.
	}
	share, err := strconv.ParseFloat(number, 64)
	if err != nil || !(0 <= share && share <= 1) {
		return fmt.Errorf("must be from 0%% to 100%%, such as 5%%, not %.60q", text)
	}
	*s = Share(share)
	return nil
}

// UnmarshalJSON also takes a bare number.
func (s *Share) UnmarshalJSON(text []byte) error {
	return s.UnmarshalText([]byte(strings.Trim(string(text), `"`)))
}

// MarshalText writes what String does.
func (s Share) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

func (s Share) String() string {
	percent, _ := strconv.ParseFloat(fmt.Sprintf("%.12g", float64(s)*100), 64)
	return strconv.FormatFloat(percent, 'f', -1, 64) + "%"
}
