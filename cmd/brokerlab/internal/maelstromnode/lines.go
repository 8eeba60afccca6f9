package maelstromnode

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

// maxKeptLineBytes bounds what is kept of a line. It is well past the library's limit, so that a request which is
// too long for that can still be refused by its msg_id.
const maxKeptLineBytes = 4 << 20

// lineReader never gives more than one line in a Read. The library's Run ends at the first line that it dislikes,
// and this way takes no later line with it.
type lineReader struct {
	input *bufio.Reader
	// line is the latest, and unread what is left of it.
	line, unread []byte
	// err is why the input ended.
	err error
}

func (r *lineReader) Read(p []byte) (int, error) {
	if len(r.unread) == 0 && r.err == nil {
		r.nextLine()
	}
	if len(r.unread) == 0 {
		return 0, r.err
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

func (r *lineReader) nextLine() {
	r.line = r.line[:0]
	for {
		part, err := r.input.ReadSlice('\n')
		if len(r.line) < maxKeptLineBytes {
			r.line = append(r.line, part...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			r.unread, r.err = r.line, err
			return
		}
	}
}

// discard drops what is left of the latest line, and returns the whole of it.
func (r *lineReader) discard() []byte {
	r.unread = nil
	return r.line
}

// lineWriter joins the library's two writes for a message, so that a kill leaves no line without its end.
type lineWriter struct {
	output io.Writer
	line   []byte
}

func (w *lineWriter) Write(p []byte) (int, error) {
	w.line = append(w.line, p...)
	if !bytes.HasSuffix(p, []byte("\n")) {
		return len(p), nil
	}
	_, err := w.output.Write(w.line)
	w.line = w.line[:0]
	return len(p), err
}
