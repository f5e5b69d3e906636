package linclass

import (
	"runtime"
	"sync"
)

// A handle owns a C pointer and counts the calls that are using it. The last of them frees it
// after a close, so nothing waits for a long call, and a callback cannot deadlock on its own fit.
// A nil handle acts as a closed one.
type handle[P any] struct {
	mutex   sync.Mutex
	pointer P
	free    func()
	users   int
	closed  bool
}

func newHandle[P any](pointer P, free func()) *handle[P] {
	h := &handle[P]{pointer: pointer, free: free}
	runtime.SetFinalizer(h, (*handle[P]).close)
	return h
}

// acquire keeps the pointer alive and unchanged until release.
func (h *handle[P]) acquire() (pointer P, err error) {
	if h == nil {
		return pointer, ErrClosed
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.closed {
		return pointer, ErrClosed
	}
	h.users++
	return h.pointer, nil
}

func (h *handle[P]) release() {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.users--
	h.freeIfDone()
}

func (h *handle[P]) close() {
	if h == nil {
		return
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if !h.closed {
		h.closed = true
		h.freeIfDone()
	}
}

func (h *handle[P]) freeIfDone() {
	if h.closed && h.users == 0 {
		h.free()
		h.free = nil
	}
}

// use shares the pointer with a function that does not change what it points to.
func (h *handle[P]) use(function func(P) error) error {
	pointer, err := h.acquire()
	if err != nil {
		return err
	}
	defer h.release()
	return function(pointer)
}

// edit gives a function the pointer to itself.
func (h *handle[P]) edit(function func(P) error) error {
	return h.use(func(pointer P) error {
		h.mutex.Lock()
		defer h.mutex.Unlock()
		if h.users > 1 {
			return ErrBusy
		}
		return function(pointer)
	})
}

// query is use for a function with a result, which is dropped if it fails.
func query[P, R any](h *handle[P], function func(P) (R, error)) (result R, err error) {
	err = h.use(func(pointer P) error {
		value, err := function(pointer)
		if err == nil {
			result = value
		}
		return err
	})
	return result, err
}
