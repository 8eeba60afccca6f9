package guest

import (
	"bytes"
	"encoding/binary"
	"slices"
	"time"

	"github.com/brokerlab/brokerlab/internal/event"
)

var order = binary.LittleEndian

// errno is the result of a call, as WASI preview 1 numbers them.
type errno uint32

const (
	success        errno = 0
	tryAgain       errno = 6
	badDescriptor  errno = 8
	refused        errno = 14
	exists         errno = 20
	invalid        errno = 28
	isFolder       errno = 31
	tooManyFiles   errno = 33
	noRoute        errno = 40
	notFound       errno = 44
	noSpace        errno = 51
	notImplemented errno = 52
	notFolder      errno = 54
	notEmpty       errno = 55
	brokenPipe     errno = 64
	timedOut       errno = 73
)

// WASI's types of file.
const characterDevice, folderType, regularFile, streamSocket = 2, 3, 4, 6

// The descriptors that a process starts with follow the three streams: the root folder, and then the shim's signals.
const rootDescriptor = 3

const (
	maxDescriptors = 4096
	// timerSlack is the shortest sleep, as on Linux.
	timerSlack = 50 * time.Microsecond
)

// arguments are in the order of WASI's specification.
type arguments []uint64

// descriptor is something that the guest has open.
type descriptor interface {
	fileType() byte
	read([]byte) (int, errno)
	write([]byte) errno
	close()
}

// systemCalls lacks links, rights, times and listening sockets. Go's own net package fakes a listener that nobody can reach.
var systemCalls = map[string]func(*Process, arguments) errno{
	"args_sizes_get":    func(p *Process, a arguments) errno { return p.putSizes(p.spec.Args, a) },
	"args_get":          func(p *Process, a arguments) errno { return p.putTexts(p.spec.Args, a) },
	"environ_sizes_get": func(p *Process, a arguments) errno { return p.putSizes(p.spec.Env, a) },
	"environ_get":       func(p *Process, a arguments) errno { return p.putTexts(p.spec.Env, a) },
	"clock_time_get":    (*Process).readClock,
	"random_get":        (*Process).drawRandom,
	"poll_oneoff":       (*Process).poll,
	"sched_yield":       func(*Process, arguments) errno { return success },
	"proc_exit": func(p *Process, a arguments) errno {
		p.status = int(int32(a[0]))
		panic(errExit)
	},

	"fd_read":             on(func(p *Process, d descriptor, a arguments) errno { return p.readInto(a[1], a[3], d.read) }),
	"fd_write":            on(func(p *Process, d descriptor, a arguments) errno { return p.writeFrom(a[1], a[3], d.write) }),
	"fd_close":            on((*Process).closeDescriptor),
	"fd_fdstat_get":       on((*Process).describe),
	"fd_filestat_get":     on((*Process).statDescriptor),
	"fd_fdstat_set_flags": on(func(*Process, descriptor, arguments) errno { return success }),
	"fd_prestat_get":      (*Process).describeRoot,
	"fd_prestat_dir_name": func(p *Process, a arguments) errno { p.memory[a[1]] = '/'; return success },

	"fd_pread":              on((*Process).readAt),
	"fd_pwrite":             on((*Process).writeAt),
	"fd_seek":               on((*Process).seek),
	"fd_sync":               on((*Process).sync),
	"fd_filestat_set_size":  on((*Process).truncate),
	"fd_readdir":            on((*Process).listFolder),
	"path_open":             on((*Process).openPath),
	"path_filestat_get":     on((*Process).statPath),
	"path_create_directory": on((*Process).makeFolder),
	"path_unlink_file":      on(func(p *Process, f *file, a arguments) errno { return p.remove(f.join(a[1], a[2]), false) }),
	"path_remove_directory": on(func(p *Process, f *file, a arguments) errno { return p.remove(f.join(a[1], a[2]), true) }),
	"path_rename":           on((*Process).rename),

	"lookup": (*Process).lookUp,
	"dial":   (*Process).dial,
	"tick":   (*Process).tick,
}

// on makes a call whose first argument must be a descriptor of some type.
func on[D descriptor](call func(*Process, D, arguments) errno) func(*Process, arguments) errno {
	return func(p *Process, a arguments) errno {
		d, fits := p.descriptor(a[0]).(D)
		if !fits {
			return badDescriptor
		}
		return call(p, d, a)
	}
}

func (p *Process) descriptor(fd uint64) descriptor {
	if fd >= uint64(len(p.descriptors)) {
		return nil
	}
	return p.descriptors[fd]
}

// open gives d the lowest free number, and puts that at an address.
func (p *Process) open(d descriptor, address uint64) errno {
	fd := slices.Index(p.descriptors, nil)
	if fd < 0 {
		if fd = len(p.descriptors); fd == maxDescriptors {
			d.close()
			return tooManyFiles
		}
		p.descriptors = append(p.descriptors, nil)
	}
	p.descriptors[fd] = d
	return p.putSize(address, fd)
}

func (p *Process) closeDescriptor(d descriptor, a arguments) errno {
	p.descriptors[a[0]] = nil
	d.close()
	return success
}

// describe reports every descriptor as blocking. Otherwise os.NewFile would poll a socket as well as net.FileConn.
func (p *Process) describe(d descriptor, a arguments) errno {
	stat := p.memory.at(a[1], 24)
	clear(stat)
	stat[0] = d.fileType()
	return success
}

func (p *Process) putSize(address uint64, size int) errno {
	order.PutUint32(p.memory[address:], uint32(size))
	return success
}

func (p *Process) putSizes(texts []string, a arguments) errno {
	total := 0
	for _, text := range texts {
		total += len(text) + 1
	}
	p.putSize(a[0], len(texts))
	return p.putSize(a[1], total)
}

func (p *Process) putTexts(texts []string, a arguments) errno {
	at := int(a[1])
	for i, text := range texts {
		p.putSize(a[0]+4*uint64(i), at)
		at += copy(p.memory[at:], text+"\x00")
	}
	return success
}

// buffer is the first of a list, since Go never passes a second.
func (p *Process) buffer(list uint64) []byte {
	return p.memory.at(uint64(order.Uint32(p.memory[list:])), uint64(order.Uint32(p.memory[list+4:])))
}

func (p *Process) readInto(list, countAddress uint64, read func([]byte) (int, errno)) errno {
	n, err := read(p.buffer(list))
	p.putSize(countAddress, n)
	return err
}

func (p *Process) writeFrom(list, countAddress uint64, write func([]byte) errno) errno {
	data := p.buffer(list)
	if err := write(data); err != success {
		p.putSize(countAddress, 0)
		return err
	}
	return p.putSize(countAddress, len(data))
}

func (p *Process) readClock(a arguments) errno {
	const realTime = 0
	now := int64(p.host.Now() + time.Second) // Go takes 0 for a broken clock.
	if a[0] == realTime {
		now = p.host.Wall().UnixNano()
	}
	order.PutUint64(p.memory[a[2]:], uint64(now))
	return success
}

func (p *Process) drawRandom(a arguments) errno {
	for i := range a[1] {
		p.memory[a[0]+i] = byte(p.host.Rand().Uint32())
	}
	return success
}

// poll is where Go's scheduler goes when no goroutine can run.
func (p *Process) poll(a arguments) errno {
	const (
		subscriptionBytes, eventBytes = 48, 32
		clock, readable               = 0, 1
	)
	subscriptions, began := p.memory.at(a[0], a[2]*subscriptionBytes), p.host.Now()
	for {
		ready, left, sockets := 0, time.Duration(-1), 0
		for s := range slices.Chunk(subscriptions, subscriptionBytes) {
			switch kind := s[8]; kind {
			case clock:
				if left = time.Duration(order.Uint64(s[24:])) - (p.host.Now() - began); left > 0 {
					left = max(left, timerSlack)
					continue
				}
			case readable:
				if sock, ok := p.descriptor(uint64(order.Uint32(s[16:]))).(*socket); ok && !sock.isReadable() {
					sockets++
					continue
				}
			}
			e := p.memory.at(a[1]+uint64(ready)*eventBytes, eventBytes)
			clear(e)
			copy(e, s[:8])
			e[10], ready = s[8], ready+1
		}
		switch {
		case ready > 0:
			return p.putSize(a[3], ready)
		case left < 0 && sockets <= 1 && p.crash.Cause != event.Deadlock: // Go would say so itself, but for the shim's wait for a signal.
			p.crash = event.Crashed{Cause: event.Deadlock, Message: "all goroutines are asleep"}
			p.signals.in = append(p.signals.in, printStacksAndExit)
		default:
			p.busy = 0
			p.wait(left, true)
		}
	}
}

// stream is standard input, which is empty, or an output.
type stream struct {
	take    func(line []byte)
	pending []byte
}

func (*stream) fileType() byte           { return characterDevice }
func (*stream) read([]byte) (int, errno) { return 0, success }

func (s *stream) write(data []byte) errno {
	if s.take == nil {
		return badDescriptor
	}
	for line := range bytes.Lines(data) {
		if s.pending = append(s.pending, line...); line[len(line)-1] == '\n' || len(s.pending) >= maxLineBytes {
			s.close()
		}
	}
	return success
}

func (s *stream) close() {
	if len(s.pending) > 0 {
		s.take(bytes.TrimRight(s.pending, "\r\n"))
		s.pending = s.pending[:0]
	}
}
