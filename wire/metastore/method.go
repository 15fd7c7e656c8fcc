package metastore

import (
	"context"
	"errors"
	"reflect"
	"slices"

	"github.com/apache/thrift/lib/go/thrift"
	api "github.com/beltran/gohive/hive_metastore"

	"acidgate/acid/hms"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
)

// call is a method with its arguments. It returns the result, or an application exception.
type call func(context.Context, *handler) thrift.TStruct

// methods reads the arguments of each method that is served.
var methods = map[string]func(context.Context, thrift.TProtocol) (call, error){}

// message is a pointer to a generated struct.
type message[T any] interface {
	*T
	thrift.TStruct
}

// serve registers a method, by the generated structs of its arguments and its result.
func serve[A, R any, PA message[A], PR message[R]](name string, run func(*handler, context.Context, PA, PR) error) {
	methods[name] = func(ctx context.Context, in thrift.TProtocol) (call, error) {
		args := PA(new(A))
		return func(ctx context.Context, h *handler) thrift.TStruct {
			result, err := PR(new(R)), checkArguments(args)
			if err == nil {
				err = run(h, ctx, args, result)
			}
			if err != nil {
				return failure(PR(new(R)), err)
			}
			return result
		}, args.Read(ctx, in)
	}
}

// unread stands for arguments that do not matter.
type unread struct{ thrift.TStruct }

func (*unread) Read(ctx context.Context, in thrift.TProtocol) error {
	return in.Skip(ctx, thrift.STRUCT)
}

func readCall(ctx context.Context, in thrift.TProtocol, name string) (call, error) {
	if read := methods[name]; read != nil {
		return read(ctx, in)
	}
	return func(context.Context, *handler) thrift.TStruct {
		// Clients look for these words, and then try an older method.
		return thrift.NewTApplicationException(thrift.UNKNOWN_METHOD, "Invalid method name: '"+sql.ClipName(name, sql.MaxNameBytes)+"'")
	}, in.Skip(ctx, thrift.STRUCT)
}

// checkArguments refuses a call that leaves out a struct.
func checkArguments(args thrift.TStruct) error {
	fields := reflect.ValueOf(args).Elem()
	for i := range fields.NumField() {
		if f := fields.Field(i); f.Kind() == reflect.Pointer && f.IsNil() && f.Type() != reflect.TypeFor[*api.EnvironmentContext]() {
			return invalid("the call lacks its argument of type %s", f.Type().Elem().Name())
		}
	}
	return nil
}

func invalid(format string, args ...any) error {
	return sqlerr.New(sqlerr.InvalidParameterValue, format, args...)
}

// exceptions returns those that could stand for an error, the best first.
func exceptions(err error) (all []error) {
	text := hms.Explain(err)
	is := func(codes ...sqlerr.Code) bool { return slices.Contains(codes, sqlerr.From(err).Code) }
	switch {
	case errors.Is(err, hms.ErrNoTxn):
		all = []error{&api.NoSuchTxnException{Message: text}}
	case errors.Is(err, hms.ErrNoLock):
		all = []error{&api.NoSuchLockException{Message: text}}
	case errors.Is(err, hms.ErrAborted):
		all = []error{&api.TxnAbortedException{Message: text}}
	case is(sqlerr.UndefinedTable, sqlerr.UndefinedObject):
		all = []error{&api.NoSuchObjectException{Message: text}, &api.UnknownTableException{Message: text}}
	case is(sqlerr.InvalidSchemaName, sqlerr.InvalidCatalogName):
		all = []error{&api.NoSuchObjectException{Message: text}, &api.UnknownDBException{Message: text}}
	case is(sqlerr.DuplicateTable, sqlerr.DuplicateSchema, sqlerr.DuplicateObject):
		all = []error{&api.AlreadyExistsException{Message: text}}
	case is(sqlerr.DependentObjectsStillExist):
		all = []error{&api.InvalidOperationException{Message: text}}
	}
	return append(all, &api.MetaException{Message: text})
}

// failure puts an error in an empty result, as an exception that its method declares.
func failure(result thrift.TStruct, err error) thrift.TStruct {
	fields, candidates := reflect.ValueOf(result).Elem(), exceptions(err)
	for _, exception := range candidates {
		for i := range fields.NumField() {
			if f := fields.Field(i); f.Type() == reflect.TypeOf(exception) {
				f.Set(reflect.ValueOf(exception))
				return result
			}
		}
	}
	general, _ := errors.AsType[*api.MetaException](errors.Join(candidates...))
	return thrift.NewTApplicationException(thrift.INTERNAL_ERROR, general.Message)
}
