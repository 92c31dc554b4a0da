#pragma once

#include <cstdint>
#include <string_view>

namespace osmia::engine {

/// What kind of thing went wrong, for programs to act on. The message is for people, and may change.
enum class ErrorClass : uint8_t {
  // Syntax.
  ParseSyntaxError,
  InvalidTypedLiteral,
  UnsupportedDatatype,
  UnboundSqlParameter,

  // Names.
  UnresolvedColumn,
  UnresolvedRoutine,
  FieldNotFound,
  AmbiguousReference,
  TableOrViewNotFound,
  SchemaNotFound,
  PartitionsNotFound,
  DataSourceNotFound,
  TableOrViewAlreadyExists,
  SchemaAlreadyExists,
  ColumnAlreadyExists,
  RoutineAlreadyExists,
  PartitionsAlreadyExist,
  SchemaNotEmpty,
  WrongCommandForObjectType,

  // The meaning of a statement.
  InvalidStatement,
  DatatypeMismatch,
  WrongNumArgs,
  NonFoldableArgument,
  MissingAggregation,
  NumColumnsMismatch,
  IncompatibleColumnType,
  InsertColumnArityMismatch,
  IncompatibleDataForTable,
  UnsupportedFeature,
  InvalidConfValue,
  InvalidOptions,
  LimitExceeded,

  // Values.
  InvalidParameterValue,
  InvalidData,
  CastInvalidInput,
  ArithmeticOverflow,
  DivideByZero,
  InvalidArrayIndex,
  InvalidDatetimePattern,
  CannotParseTimestamp,
  DatetimeFieldOutOfBounds,
  InvalidVariantCast,
  MalformedRecordInParsing,
  DuplicatedMapKey,
  NullMapKey,
  ExceedLimitLength,
  ScalarSubqueryTooManyRows,
  MergeCardinalityViolation,
  UserRaisedException,
  FailedExecuteUdf,
  FailedToLoadRoutine,

  // Files and servers.
  PathNotFound,
  PathAlreadyExists,
  InsufficientPermissions,
  ReadOnlyConnection,
  FailedReadFile,
  UnableToInferSchema,
  IoError,
  FailedJdbc,
  MetastoreError,
  WarehouseDamaged,
  WriteConflict,

  // The engine.
  InvalidApiCall,
  NotChecked,
  Cancelled,
  OutOfMemory,
  Internal,
};

struct ErrorCodes {
  const char* name;  ///< Of Spark's error condition, where it has one for the case.
  const char* sqlState;
};

ErrorCodes codesOf(ErrorClass errorClass);

/// The class of an error that names none: that of the part of Osmia whose source file raised it.
ErrorClass errorClassOfArea(std::string_view sourceFile);

}  // namespace osmia::engine
