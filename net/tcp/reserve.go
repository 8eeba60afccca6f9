package tcp

import "net"

// FreeAddrs returns distinct loopback addresses to listen on, for nodes that must know one another's before any of
// them starts. For about a minute, the kernel gives their ports only to those who ask for them by number.
func FreeAddrs(count int) (addrs []string, err error) {
	addrs = make([]string, count)
	for i := range addrs {
		if addrs[i], err = reserve(); err != nil {
			return nil, err
		}
	}
	return addrs, nil
}

// reserve leaves a port in TIME_WAIT, by closing the accepting end of a connection first.
func reserve() (string, error) {
	l, err := Transport{}.Listen("127.0.0.1:0")
	if err != nil {
		return "", err
	}
	defer l.Close()
	dialled, err := net.Dial("tcp", l.Addr())
	if err != nil {
		return "", err
	}
	defer dialled.Close()
	accepted, err := l.Accept()
	if err != nil {
		return "", err
	}
	accepted.Close()
	return l.Addr(), nil
}
