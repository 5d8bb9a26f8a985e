package proc

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"io"
	"net"
	"os"
	"syscall"

	"actiond/internal/sys/world"
)

// A message to a supervisor is a length, which carries the files, then a
// request. The length 0 asks it to stop its command. Both sides speak JSON.
const (
	lengthSize = 4
	maxFiles   = 4
)

type request struct {
	Argv   []string
	Dir    string
	Env    []string
	Limits world.Limits
	// Observed asks for an empty reply that carries a listener, before the command starts.
	Observed, Idle bool

	files []int // stdin, stdout, stderr, and perhaps one to hold
}

type reply struct {
	PID   int    `json:"pid,omitempty"`
	Exit  *Exit  `json:"exit,omitempty"`
	Error string `json:"error,omitempty"`
}

func send(conn *net.UnixConn, req *request, files []*os.File) error {
	var body bytes.Buffer
	var rights []byte
	if req != nil {
		if err := json.NewEncoder(&body).Encode(req); err != nil {
			return err
		}
		descriptors := make([]int, len(files))
		for i, file := range files {
			descriptors[i] = int(file.Fd())
		}
		rights = syscall.UnixRights(descriptors...)
	}
	if _, _, err := conn.WriteMsgUnix(binary.BigEndian.AppendUint32(nil, uint32(body.Len())), rights, nil); err != nil {
		return err
	}
	_, err := body.WriteTo(conn)
	return err
}

// receive returns nil for a request to stop.
func receive(conn *net.UnixConn) (*request, error) {
	length, control := make([]byte, lengthSize), make([]byte, syscall.CmsgSpace(maxFiles*4))
	n, controlSize, _, _, err := conn.ReadMsgUnix(length, control)
	if err != nil || n < lengthSize {
		return nil, io.EOF
	}
	messages, err := syscall.ParseSocketControlMessage(control[:controlSize])
	if err != nil || len(messages) == 0 {
		return nil, err
	}
	body := make([]byte, binary.BigEndian.Uint32(length))
	if _, err := io.ReadFull(conn, body); err != nil {
		return nil, err
	}
	req := &request{}
	if req.files, err = syscall.ParseUnixRights(&messages[0]); err != nil {
		return nil, err
	}
	return req, json.NewDecoder(bytes.NewReader(body)).Decode(req)
}

// sendListener gives the listener away.
func sendListener(conn *net.UnixConn, listener int) error {
	defer syscall.Close(listener)
	_, _, err := conn.WriteMsgUnix([]byte("{}\n"), syscall.UnixRights(listener), nil)
	return err
}

// inbox reads a supervisor's replies, and keeps the file that comes with one.
type inbox struct {
	conn  *net.UnixConn
	files []int
}

func (in *inbox) Read(p []byte) (int, error) {
	control := make([]byte, syscall.CmsgSpace(4))
	n, controlSize, _, _, err := in.conn.ReadMsgUnix(p, control)
	if err != nil || n == 0 {
		return 0, io.EOF
	}
	messages, err := syscall.ParseSocketControlMessage(control[:controlSize])
	if len(messages) > 0 {
		in.files, err = syscall.ParseUnixRights(&messages[0])
	}
	return n, err
}

func (in *inbox) takeFile() (file int, arrived bool) {
	if len(in.files) == 0 {
		return 0, false
	}
	file, in.files = in.files[0], nil
	return file, true
}
