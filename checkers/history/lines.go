package history

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxLineBytes is the longest line that Read takes. A final read holds a whole partition on one line.
const MaxLineBytes = 1 << 30

// eachLine visits the lines of UTF-8 text, or of UTF-16 with a byte order mark. A line is valid only during its visit.
// Unless it is to keep them, a long line is only measured, and its visit gets the end of it.
func eachLine(r io.Reader, keep bool, visit func([]byte) error) error {
	text := bufio.NewReaderSize(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), 1<<20)
	for number := 1; ; number++ {
		line, err := readLine(text, keep)
		ended := errors.Is(err, io.EOF)
		if err == nil || ended {
			err = visit(line)
		}
		if err != nil {
			return fmt.Errorf("line %d: %w", number, err)
		}
		if ended {
			return nil
		}
	}
}

func readLine(text *bufio.Reader, keep bool) ([]byte, error) {
	var pieces [][]byte
	for length := 0; ; {
		piece, err := text.ReadSlice('\n')
		length += len(piece)
		switch {
		case length > MaxLineBytes:
			return nil, fmt.Errorf("it is longer than %d GiB, which is the limit: a history has one entry on each line", MaxLineBytes>>30)
		case !errors.Is(err, bufio.ErrBufferFull) && pieces == nil:
			return piece, err
		case !errors.Is(err, bufio.ErrBufferFull):
			return bytes.Join(append(pieces, piece), nil), err
		case keep:
			pieces = append(pieces, bytes.Clone(piece))
		}
	}
}
