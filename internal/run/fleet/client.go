package fleet

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"runtime"
	"strconv"
	"strings"

	"actiond/internal/run/evidence"
	"actiond/internal/run/units"
)

// call makes one request of the daemon. read may be nil.
func (w *worker) call(ctx context.Context, method, path string, body io.Reader, read func(io.Reader) error) error {
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(w.Server, "/")+path, body)
	if err != nil {
		return err
	}
	if section, isSized := body.(*io.SectionReader); isSized {
		if request.ContentLength = section.Size(); section.Size() == 0 {
			request.Body = http.NoBody
		}
	}
	request.Header.Set("Authorization", "Bearer "+w.Token)
	reply, err := w.transport.RoundTrip(request)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrLost, err)
	}
	defer reply.Body.Close()
	switch {
	case reply.StatusCode == http.StatusGone || reply.StatusCode == http.StatusServiceUnavailable:
		return fmt.Errorf("%w: the daemon answered %s", ErrLost, reply.Status)
	case reply.StatusCode != http.StatusOK:
		reason, _ := io.ReadAll(io.LimitReader(reply.Body, 300)) // the status says enough
		return fmt.Errorf("the daemon answered %s: %s", reply.Status, bytes.TrimSpace(reason))
	case read == nil:
		return nil
	}
	answer := &watchedReader{Reader: reply.Body}
	err = read(answer)
	if failure := reply.Trailer.Get(failureTrailer); failure != "" {
		return fmt.Errorf("on the daemon's machine, %s", failure)
	}
	return cmp.Or(answer.err, err)
}

// watchedReader tells a failure of the network from one of the program that reads.
type watchedReader struct {
	io.Reader
	err error
}

func (r *watchedReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		r.err = fmt.Errorf("%w: %w", ErrLost, err)
	}
	return n, err
}

// orderClient is a worker's end of one order. It implements executor.Team.
type orderClient struct {
	*worker
	link  *link
	order *order
}

// request is call within the order. A failure of the network ends the lease, so that the jobs run elsewhere.
func (c orderClient) request(ctx context.Context, method, path string, body io.Reader, read func(io.Reader) error) error {
	err := c.call(ctx, method, ordersPath+c.order.Lease+"/"+path, body, read)
	if errors.Is(err, ErrLost) && ctx.Err() == nil {
		return c.link.fail("%v", err)
	}
	return err
}

func encoded(value any) io.Reader {
	content, _ := json.Marshal(value) // it is plain data
	return bytes.NewReader(content)
}

func into(value any) func(io.Reader) error {
	return func(body io.Reader) error { return json.NewDecoder(body).Decode(value) }
}

// Divide implements executor.Team.
func (c orderClient) Divide(ctx context.Context, jobID string, offer units.Offer) (shares [][]string) {
	if c.request(ctx, http.MethodPost, "jobs/"+jobID+"/shares", encoded(offer), into(&shares)) != nil {
		return nil
	}
	return shares
}

// Collect implements executor.Team.
func (c orderClient) Collect(ctx context.Context, jobID string, position int) (report units.Report) {
	if c.request(ctx, http.MethodGet, "jobs/"+jobID+"/shares/"+strconv.Itoa(position), nil, into(&report)) != nil {
		return units.Report{}
	}
	return report
}

// Files implements executor.Team.
func (c orderClient) Files(check string) units.Files {
	query := url.Values{"check": {runtime.GOOS + "/" + runtime.GOARCH + "/" + check}}
	return shelfClient{c.worker, url.PathEscape(c.order.Shelf), query.Encode()}
}

// shelfClient is units.Files at the daemon. What it cannot read is like what is not there.
type shelfClient struct {
	*worker
	repo, query string
}

func (s shelfClient) request(method, name string, body io.Reader, read func(io.Reader) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), workerPatience)
	defer cancel()
	if !s.isConnected() { // or each of a suite's units would wait in vain
		return ErrLost
	}
	return s.call(ctx, method, shelvesPath+s.repo+"/"+url.PathEscape(name)+"?"+s.query, body, read)
}

func (s shelfClient) Read(name string) (content []byte) {
	_ = s.request(http.MethodGet, name, nil, func(body io.Reader) (err error) { // a record has a checksum
		content, err = io.ReadAll(io.LimitReader(body, evidence.MaxSize))
		return err
	})
	return content
}

func (s shelfClient) Write(name string, content []byte) error {
	return s.request(http.MethodPut, name, bytes.NewReader(content), nil)
}

func (s shelfClient) Has(pattern string) bool {
	return s.request(http.MethodHead, pattern, nil, nil) == nil
}

func (s shelfClient) Delete(pattern string) { _ = s.request(http.MethodDelete, pattern, nil, nil) }
