package disk

import (
	"slices"
	"unique"
)

const pageBytes = 4096

// pages is a string of bytes that grows at its end. A full page never changes, and is shared by all files that hold the
// same, as the replicas of a log do. So growing copies nothing, and three replicas take the memory of one.
type pages struct {
	full []unique.Handle[string]
	// tail is shorter than a page, and is shared with nothing.
	tail []byte
}

func (p *pages) size() int { return len(p.full)*pageBytes + len(p.tail) }

func (p *pages) add(data []byte) {
	for len(p.tail)+len(data) >= pageBytes {
		room := pageBytes - len(p.tail)
		page := append(p.tail, data[:room]...)
		p.full, p.tail, data = append(p.full, unique.Make(string(page))), page[:0], data[room:]
	}
	p.tail = append(p.tail, data...)
}

// read copies what there is from an offset on, and returns how much that was.
func (p *pages) read(into []byte, offset int) (n int) {
	for n < len(into) && offset+n < p.size() {
		if page, within := (offset+n)/pageBytes, (offset+n)%pageBytes; page < len(p.full) {
			n += copy(into[n:], p.full[page].Value()[within:])
		} else {
			n += copy(into[n:], p.tail[within:])
		}
	}
	return n
}

// prefix is a copy of the first bytes.
func (p *pages) prefix(sizeBytes int) pages {
	head := pages{slices.Clip(p.full[:sizeBytes/pageBytes]), make([]byte, sizeBytes%pageBytes)}
	p.read(head.tail, sizeBytes-len(head.tail))
	return head
}

// overwrite replaces bytes that are there. It takes time for all that follows them.
func (p *pages) overwrite(offset int, data []byte) {
	rest := make([]byte, p.size()-offset)
	p.read(rest, offset)
	copy(rest, data)
	*p = p.prefix(offset)
	p.add(rest)
}
