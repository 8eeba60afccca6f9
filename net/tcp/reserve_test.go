package tcp

import "testing"

func TestFreeAddrsAreNotGivenOutTwiceAndCanBeBound(t *testing.T) {
	// Among so many, ports that were merely bound and let go would repeat.
	addrs, err := FreeAddrs(400)
	if err != nil {
		t.Fatal(err)
	}
	for _, addr := range addrs {
		l, err := Transport{}.Listen(addr)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(l.Close)
	}
}
