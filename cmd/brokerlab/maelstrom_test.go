package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
)

func TestMaelstromRefusesBadSettings(t *testing.T) {
	for flag, want := range map[string]string{
		"--override=node.id=7":             "node.id cannot be overridden",
		"--override=min.insync.replicas=x": "min.insync.replicas",
		"--producer-property=acks":         "KEY=VALUE",
		"--producer-property=acks=0":       "no offset",
		"--producer-property=ack=1":        "ack",
	} {
		if _, stderr := exits(t, exitBadInput, "maelstrom", flag); !strings.Contains(stderr, want) {
			t.Errorf("%s: got %q, want %q in it", flag, stderr, want)
		}
	}
}

func TestMaelstromNodeOutlivesBadLines(t *testing.T) {
	temporary := t.TempDir()
	node := brokerlab("maelstrom")
	node.Env = append(node.Env, "TMPDIR="+temporary)
	input, inputErr := node.StdinPipe()
	output, outputErr := node.StdoutPipe()
	if err := node.Start(); inputErr != nil || outputErr != nil || err != nil {
		t.Fatal(inputErr, outputErr, err)
	}
	defer func() { _ = node.Process.Kill() }()
	replies := bufio.NewScanner(output)
	sendOf := func(bytes int) string { return `"type":"send","key":"big","msg":"` + strings.Repeat("x", bytes) + `"` }
	const unanswerable = "junk\n\n{}\n" + `{"src":"c1","body":{"type":"poll","offsets":{}}}` + "\n" +
		`{"src":"c1","body":{"type":"error","code":13,"msg_id":99}}` + "\n"

	for i, step := range []struct{ request, want string }{
		{`"type":"init","node_id":"n1","node_ids":["n1"]`, `"init_ok"`},
		{`"type":"init","node_id":"n2","node_ids":["n2"]`, `"code":12`},
		{`"type":"echo"`, `"code":10`},
		{`"type":"send","key":7,"msg":1`, `"code":12`},
		{`"type":"send","key":"a"`, `"code":12`},
		{`"type":"send","key":"a","msg":1,"code":"x"`, `"code":12`},
		{sendOf(62_000), `"code":12`},
		{sendOf(70_000), `"code":12`},
		{`"type":"commit_offsets","offsets":[]`, `"code":13`},
		{`"type":"poll","offsets":{"a":0,"big":0}`, `"msgs":{}`},
		{`"type":"send","key":"a","msg":1`, `"offset":0`},
		{`"type":"commit_offsets","offsets":{"a":9007199254740993}`, `"commit_offsets_ok"`},
		{`"type":"commit_offsets","offsets":{"a":1}`, `"commit_offsets_ok"`},
		{`"type":"list_committed_offsets","keys":["a","b"]`, `"offsets":{"a":9007199254740993}`},
	} {
		if _, err := fmt.Fprintf(input, `%s{"src":"c1","dest":"n1","body":{"msg_id":%d,%s}}`+"\n", unanswerable, i+1, step.request); err != nil {
			t.Fatal(err)
		}
		var reply struct {
			Src  string
			Body struct {
				InReplyTo int `json:"in_reply_to"`
			}
		}
		if !replies.Scan() || json.Unmarshal(replies.Bytes(), &reply) != nil ||
			reply.Src != "n1" || reply.Body.InReplyTo != i+1 || !strings.Contains(replies.Text(), step.want) {
			t.Fatalf("%.80s got %q, want an answer from n1 with %s", step.request, replies.Text(), step.want)
		}
	}

	if err := input.Close(); err != nil {
		t.Fatal(err)
	}
	if rest, _ := io.ReadAll(output); len(rest) > 0 {
		t.Errorf("the node went on to write %q", rest)
	}
	if err := node.Wait(); err != nil {
		t.Errorf("at the end of its input: %v", err)
	}
	if left, err := os.ReadDir(temporary); err != nil || len(left) > 0 {
		t.Errorf("the node left %v behind (%v)", left, err)
	}
}
