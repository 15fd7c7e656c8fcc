package engine

/*
#include <stdint.h>
#include <stdlib.h>

void acidgateScanBind(void *);
void acidgateScanInit(void *);
void acidgateScanInitThread(void *);
void acidgateScanFill(void *, void *);
void acidgateCall(void *, void *, void *);
void acidgateUnbox(void *);
*/
import "C"

import (
	"runtime"
	"runtime/cgo"
	"runtime/debug"
	"unsafe"

	duckdb "github.com/duckdb/duckdb-go-bindings"
	"go.uber.org/zap"

	"acidgate/sql/sqlerr"
)

// The main thread is the one whose stack stack.c cannot enlarge. This keeps
// every goroutine but the main one off it.
func init() { runtime.LockOSThread() }

// The C addresses of the callbacks.
var (
	scanBindCallback       = C.acidgateScanBind
	scanInitCallback       = C.acidgateScanInit
	scanInitThreadCallback = C.acidgateScanInitThread
	scanFillCallback       = C.acidgateScanFill
	callCallback           = C.acidgateCall
	unboxCallback          = C.acidgateUnbox
)

// box returns C memory that stands for v, until DuckDB calls unboxCallback.
func box(v any) unsafe.Pointer {
	cell := C.malloc(C.sizeof_uintptr_t)
	*(*cgo.Handle)(cell) = cgo.NewHandle(v)
	return cell
}

func boxed[T any](cell unsafe.Pointer) T { return (*(*cgo.Handle)(cell)).Value().(T) }

//export acidgateUnbox
func acidgateUnbox(cell unsafe.Pointer) {
	handle := *(*cgo.Handle)(cell)
	switch v := handle.Value().(type) {
	case *feed:
		v.pins.Unpin()
	case *scan:
		if pass, nested := v.reader.(innerPass); nested {
			pass.end()
		}
	}
	handle.Delete()
	C.free(cell)
}

// guard runs the body of a callback. It returns the message by which DuckDB
// is to carry the body's error or panic back to the Run, or "".
func (r *Run) guard(body func() error) (message string) {
	defer func() {
		if p := recover(); p == any(ErrOutOfMemory) {
			message = r.remember(ErrOutOfMemory)
		} else if p != nil {
			r.engine.options.Logger.Error("panic in a query", zap.Any("panic", p), zap.ByteString("stack", debug.Stack()))
			message = r.remember(sqlerr.New(sqlerr.InternalError, "internal error: %v", p))
		}
	}()
	if err := body(); err != nil {
		return r.remember(err)
	}
	return ""
}

const unknownHandle = "unknown handle"

//export acidgateScanBind
func acidgateScanBind(p unsafe.Pointer) {
	info := duckdb.BindInfo{Ptr: p}
	argument := duckdb.BindGetParameter(info, 0)
	defer duckdb.DestroyValue(&argument)
	s, ok := lookUp[*source](duckdb.GetInt64(argument))
	if !ok {
		duckdb.BindSetError(info, unknownHandle)
	} else if message := s.run.guard(func() error { s.bind(info); return nil }); message != "" {
		duckdb.BindSetError(info, message)
	}
}

//export acidgateScanInit
func acidgateScanInit(p unsafe.Pointer) {
	info := duckdb.InitInfo{Ptr: p}
	s := boxed[*source](duckdb.InitGetBindData(info))
	if message := s.run.guard(func() error { return s.open(info) }); message != "" {
		duckdb.InitSetError(info, message)
	}
}

//export acidgateScanInitThread
func acidgateScanInitThread(p unsafe.Pointer) {
	duckdb.InitSetInitData(duckdb.InitInfo{Ptr: p}, box(new(feed)), unboxCallback)
}

//export acidgateScanFill
func acidgateScanFill(p, output unsafe.Pointer) {
	info := duckdb.FunctionInfo{Ptr: p}
	s := boxed[*scan](duckdb.FunctionGetInitData(info))
	f := boxed[*feed](duckdb.FunctionGetLocalInitData(info))
	if message := s.run.guard(func() error { return f.fill(s, duckdb.DataChunk{Ptr: output}) }); message != "" {
		duckdb.FunctionSetError(info, message)
	}
}

//export acidgateCall
func acidgateCall(p, arguments, result unsafe.Pointer) {
	info, input := duckdb.FunctionInfo{Ptr: p}, duckdb.DataChunk{Ptr: arguments}
	rows := int(duckdb.DataChunkGetSize(input))
	if rows == 0 {
		return
	}
	f, ok := lookUp[*function](vectorData[int64](duckdb.DataChunkGetVector(input, 0), 1)[0])
	if !ok {
		duckdb.ScalarFunctionSetError(info, unknownHandle)
	} else if message := f.run.guard(func() error { return f.call(input, rows, duckdb.Vector{Ptr: result}) }); message != "" {
		duckdb.ScalarFunctionSetError(info, message)
	}
}
