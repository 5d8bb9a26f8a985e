package server

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"time"
	"unicode/utf8"

	"actiond/internal/core/fault"
	"actiond/internal/core/verdict"
	"actiond/internal/door/api"
	"actiond/internal/door/route"
	"actiond/internal/logs/joblog"
)

// maxFrameLine is the most of one line in a frame; a longer line takes several.
const maxFrameLine = 64 << 10

// streamLog sends a job's log as server-sent events. A frame's id is the
// offset after its line, which is all that resuming needs.
func (s *server) streamLog(w http.ResponseWriter, r *http.Request, in route.LogStream) error {
	offset, err := strconv.ParseInt(cmp.Or(in.After, "0"), 10, 64)
	if err != nil || offset < 0 {
		return fault.New(fault.Usage, "Last-Event-ID must be the id of a frame of this stream")
	}
	job, err := s.job(r.Context(), in.ID)
	if err != nil {
		return err
	}
	log := s.History.OpenLog(r.Context(), job, offset, true)
	defer log.Close()
	stderr := joblog.NewStderrMarks(job.Folder) // only a plugin has two streams
	defer stderr.Close()
	w.Header().Set("Cache-Control", "no-cache")
	events := &logEvents{log: log, out: flushing{w}, offset: offset}
	events.encoder = json.NewEncoder(&events.pending)
	if err = events.sendLines(job.ID, stderr); err == nil {
		job, err = s.job(r.Context(), in.ID)
	}
	if err != nil {
		panic(http.ErrAbortHandler) // without the final frame, the reader reconnects
	}
	events.send(api.LogFrame{
		JobID: job.ID, Timestamp: time.Now().UTC(), Progress: job.Why(), Done: true,
		IsError: job.Status() == verdict.StatusFailed, Status: job.Status(), Outcome: job.Outcome,
	})
	_ = events.flush() // fails only when the client has gone
	return nil
}

type logEvents struct {
	log     io.Reader
	out     flushing
	pending bytes.Buffer
	encoder *json.Encoder
	offset  int64
}

func (e *logEvents) sendLines(jobID string, stderr *joblog.StderrMarks) error {
	lines := bufio.NewScanner(e)
	lines.Buffer(make([]byte, maxFrameLine), maxFrameLine)
	lines.Split(splitFrames)
	for lines.Scan() {
		if err := lines.Err(); err != nil {
			return err // this line may be half of one, and resuming must not begin inside it
		}
		line := lines.Bytes()
		e.offset += int64(len(line))
		e.send(api.LogFrame{JobID: jobID, Timestamp: time.Now().UTC(), Line: string(bytes.TrimRight(line, "\r\n")), IsError: stderr.At(e.offset - 1)})
		if e.pending.Len() > maxFrameLine {
			if err := e.flush(); err != nil {
				return err
			}
		}
	}
	return lines.Err()
}

// splitFrames keeps line ends, so that lengths add up to offsets.
func splitFrames(data []byte, atEOF bool) (advance int, token []byte, _ error) {
	switch end := bytes.IndexByte(data, '\n'); {
	case end >= 0:
		advance = end + 1
	case len(data) >= maxFrameLine:
		for advance = len(data) - 1; advance > len(data)-utf8.UTFMax && !utf8.RuneStart(data[advance]); {
			advance--
		}
	case atEOF && len(data) > 0:
		advance = len(data)
	default:
		return 0, nil, nil
	}
	return advance, data[:advance], nil
}

func (e *logEvents) send(frame api.LogFrame) {
	e.pending.WriteString("id: ")
	e.pending.Write(strconv.AppendInt(e.pending.AvailableBuffer(), e.offset, 10))
	e.pending.WriteString("\ndata: ")
	_ = e.encoder.Encode(&frame) // plain data, into memory
	e.pending.WriteByte('\n')
}

func (e *logEvents) flush() error {
	defer e.pending.Reset()
	_, err := e.out.Write(e.pending.Bytes())
	return err
}

// Read sends what is ready before waiting for more of the log.
func (e *logEvents) Read(p []byte) (int, error) {
	if err := e.flush(); err != nil {
		return 0, err
	}
	return e.log.Read(p)
}
