package runpage

import (
	"strconv"
	"strings"
)

func joinIDs(ids []int32) string {
	texts := make([]string, len(ids))
	for i, id := range ids {
		texts[i] = strconv.Itoa(int(id))
	}
	return strings.Join(texts, ", ")
}

// shorten cuts the middle out of a long name, since names often differ only at their ends.
func shorten(name string, maxRunes int) string {
	runes := []rune(name)
	if len(runes) <= maxRunes {
		return name
	}
	half := (maxRunes - 1) / 2
	return string(runes[:half]) + "…" + string(runes[len(runes)-half:])
}
