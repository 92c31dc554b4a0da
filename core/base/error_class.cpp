#include "core/base/error_class.h"

namespace osmia::engine {
namespace {

struct Area {
  std::string_view folder;
  ErrorClass errorClass;
};

constexpr Area kAreas[] = {
    {"/api/", ErrorClass::InvalidApiCall},
    {"/api/plugin/", ErrorClass::FailedToLoadRoutine},
    {"/api/session/", ErrorClass::InvalidStatement},
    {"/api/statements/", ErrorClass::InvalidStatement},
    {"/core/", ErrorClass::InvalidData},
    {"/core/io/", ErrorClass::IoError},
    {"/core/regex/", ErrorClass::InvalidParameterValue},
    {"/core/runtime/", ErrorClass::InvalidConfValue},
    {"/core/settings/", ErrorClass::InvalidConfValue},
    {"/executor/", ErrorClass::InvalidData},
    {"/functions/", ErrorClass::InvalidParameterValue},
    {"/parser/", ErrorClass::ParseSyntaxError},
    {"/planner/", ErrorClass::InvalidStatement},
    {"/storage/", ErrorClass::IoError},
    {"/storage/catalog/", ErrorClass::InvalidStatement},
    {"/storage/formats/", ErrorClass::FailedReadFile},
    {"/storage/metastore/", ErrorClass::MetastoreError},
    {"/storage/mysql/", ErrorClass::FailedJdbc},
    {"/storage/native/", ErrorClass::WarehouseDamaged},
};

}  // namespace

// The table is a switch, so that a class without a row does not compile.
#pragma GCC diagnostic push
#pragma GCC diagnostic error "-Wswitch"

ErrorCodes codesOf(ErrorClass errorClass) {
  using enum ErrorClass;
  switch (errorClass) {
    case ParseSyntaxError: return {"PARSE_SYNTAX_ERROR", "42601"};
    case InvalidTypedLiteral: return {"INVALID_TYPED_LITERAL", "42604"};
    case UnsupportedDatatype: return {"UNSUPPORTED_DATATYPE", "0A000"};
    case UnboundSqlParameter: return {"UNBOUND_SQL_PARAMETER", "42P02"};
    case UnresolvedColumn: return {"UNRESOLVED_COLUMN", "42703"};
    case UnresolvedRoutine: return {"UNRESOLVED_ROUTINE", "42883"};
    case FieldNotFound: return {"FIELD_NOT_FOUND", "42704"};
    case AmbiguousReference: return {"AMBIGUOUS_REFERENCE", "42704"};
    case TableOrViewNotFound: return {"TABLE_OR_VIEW_NOT_FOUND", "42P01"};
    case SchemaNotFound: return {"SCHEMA_NOT_FOUND", "42704"};
    case PartitionsNotFound: return {"PARTITIONS_NOT_FOUND", "428FT"};
    case DataSourceNotFound: return {"DATA_SOURCE_NOT_FOUND", "42K02"};
    case TableOrViewAlreadyExists: return {"TABLE_OR_VIEW_ALREADY_EXISTS", "42P07"};
    case SchemaAlreadyExists: return {"SCHEMA_ALREADY_EXISTS", "42P06"};
    case ColumnAlreadyExists: return {"COLUMN_ALREADY_EXISTS", "42711"};
    case RoutineAlreadyExists: return {"ROUTINE_ALREADY_EXISTS", "42723"};
    case PartitionsAlreadyExist: return {"PARTITIONS_ALREADY_EXIST", "428FT"};
    case SchemaNotEmpty: return {"SCHEMA_NOT_EMPTY", "2BP01"};
    case WrongCommandForObjectType: return {"WRONG_COMMAND_FOR_OBJECT_TYPE", "42809"};
    case InvalidStatement: return {"INVALID_STATEMENT", "42000"};  // Not in Spark.
    case DatatypeMismatch: return {"DATATYPE_MISMATCH", "42K09"};
    case WrongNumArgs: return {"WRONG_NUM_ARGS", "42605"};
    case NonFoldableArgument: return {"NON_FOLDABLE_ARGUMENT", "42K08"};
    case MissingAggregation: return {"MISSING_AGGREGATION", "42803"};
    case NumColumnsMismatch: return {"NUM_COLUMNS_MISMATCH", "42826"};
    case IncompatibleColumnType: return {"INCOMPATIBLE_COLUMN_TYPE", "42825"};
    case InsertColumnArityMismatch: return {"INSERT_COLUMN_ARITY_MISMATCH", "21S01"};
    case IncompatibleDataForTable: return {"INCOMPATIBLE_DATA_FOR_TABLE", "KD000"};
    case UnsupportedFeature: return {"UNSUPPORTED_FEATURE", "0A000"};
    case InvalidConfValue: return {"INVALID_CONF_VALUE", "22022"};
    case InvalidOptions: return {"INVALID_OPTIONS", "42K06"};
    case LimitExceeded: return {"LIMIT_EXCEEDED", "54000"};  // Not in Spark.
    case InvalidParameterValue: return {"INVALID_PARAMETER_VALUE", "22023"};
    case InvalidData: return {"INVALID_DATA", "22000"};  // Not in Spark.
    case CastInvalidInput: return {"CAST_INVALID_INPUT", "22018"};
    case ArithmeticOverflow: return {"ARITHMETIC_OVERFLOW", "22003"};
    case DivideByZero: return {"DIVIDE_BY_ZERO", "22012"};
    case InvalidArrayIndex: return {"INVALID_ARRAY_INDEX", "22003"};
    case InvalidDatetimePattern: return {"INVALID_DATETIME_PATTERN", "22007"};
    case CannotParseTimestamp: return {"CANNOT_PARSE_TIMESTAMP", "22007"};
    case DatetimeFieldOutOfBounds: return {"DATETIME_FIELD_OUT_OF_BOUNDS", "22023"};
    case InvalidVariantCast: return {"INVALID_VARIANT_CAST", "22023"};
    case MalformedRecordInParsing: return {"MALFORMED_RECORD_IN_PARSING", "22023"};
    case DuplicatedMapKey: return {"DUPLICATED_MAP_KEY", "23505"};
    case NullMapKey: return {"NULL_MAP_KEY", "2200E"};
    case ExceedLimitLength: return {"EXCEED_LIMIT_LENGTH", "54006"};
    case ScalarSubqueryTooManyRows: return {"SCALAR_SUBQUERY_TOO_MANY_ROWS", "21000"};
    case MergeCardinalityViolation: return {"MERGE_CARDINALITY_VIOLATION", "23K01"};
    case UserRaisedException: return {"USER_RAISED_EXCEPTION", "P0001"};
    case FailedExecuteUdf: return {"FAILED_EXECUTE_UDF", "39000"};
    case FailedToLoadRoutine: return {"FAILED_TO_LOAD_ROUTINE", "38000"};
    case PathNotFound: return {"PATH_NOT_FOUND", "42K03"};
    case PathAlreadyExists: return {"PATH_ALREADY_EXISTS", "42K04"};
    case InsufficientPermissions: return {"INSUFFICIENT_PERMISSIONS", "42501"};  // Not in Spark.
    case ReadOnlyConnection: return {"READ_ONLY_CONNECTION", "25006"};           // Not in Spark.
    case FailedReadFile: return {"FAILED_READ_FILE", "KD001"};
    case UnableToInferSchema: return {"UNABLE_TO_INFER_SCHEMA", "42KD9"};
    case IoError: return {"IO_ERROR", "58030"};  // Not in Spark.
    case FailedJdbc: return {"FAILED_JDBC", "HV000"};
    case MetastoreError: return {"METASTORE_ERROR", "58000"};      // Not in Spark.
    case WarehouseDamaged: return {"WAREHOUSE_DAMAGED", "XX001"};  // Not in Spark.
    case WriteConflict: return {"WRITE_CONFLICT", "40001"};        // Not in Spark.
    case InvalidApiCall: return {"INVALID_API_CALL", "HY000"};     // Not in Spark.
    case NotChecked: return {"NOT_CHECKED", "0A000"};
    case Cancelled: return {"OPERATION_CANCELED", "HY008"};
    case OutOfMemory: return {"UNABLE_TO_ACQUIRE_MEMORY", "53200"};
    case Internal: return {"INTERNAL_ERROR", "XX000"};
  }
  return codesOf(Internal);
}

#pragma GCC diagnostic pop

ErrorClass errorClassOfArea(std::string_view sourceFile) {
  // The innermost folder decides, so it does not matter what the folders around the source tree are called.
  ErrorClass innermost = ErrorClass::Internal;
  size_t innermostEnd = 0;
  for (const Area& area : kAreas) {
    const size_t start = sourceFile.rfind(area.folder);
    if (start == std::string_view::npos || start + area.folder.size() <= innermostEnd) continue;
    innermost = area.errorClass;
    innermostEnd = start + area.folder.size();
  }
  return innermost;
}

}  // namespace osmia::engine
