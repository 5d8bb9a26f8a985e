package runner

import (
	"sync"
	"time"
)

const (
	// settleTime lets the output that belongs to a failure arrive.
	settleTime = 10 * time.Millisecond
	// firstPause lies between two calls, and doubles with each, since whoever hears one reads the whole log.
	firstPause = 250 * time.Millisecond
)

// alarm tells of failures: of the first at once, and of later ones together.
type alarm struct {
	rung, stopped chan struct{}
	start         func()
	watching      sync.WaitGroup
}

// newAlarm returns one that calls prepare and then tell. Without tell it does nothing.
func newAlarm(tell, prepare func()) *alarm {
	a := &alarm{rung: make(chan struct{}, 1), stopped: make(chan struct{})}
	a.start = sync.OnceFunc(func() {
		a.watching.Go(func() {
			for pause := firstPause; tell != nil && a.awaits(a.rung, nil) && a.awaits(nil, time.After(settleTime)); pause *= 2 {
				prepare()
				tell()
				a.awaits(nil, time.After(pause))
			}
		})
	})
	return a
}

// awaits reports whether one of the two came before the alarm was stopped.
func (a *alarm) awaits(signal <-chan struct{}, timer <-chan time.Time) bool {
	select {
	case <-signal:
	case <-timer:
	case <-a.stopped:
		return false
	}
	return true
}

func (a *alarm) ring() {
	a.start()
	select {
	case a.rung <- struct{}{}:
	default:
	}
}

func (a *alarm) stop() {
	close(a.stopped)
	a.start() // or a later ring would
	a.watching.Wait()
}
