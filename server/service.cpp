// The numbers of fields are those of TCLIService.thrift, in Apache Hive. A comment gives the name where the code does
// not.

#include "server/service.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "osmia/sql_text.h"
#include "server/catalog_calls.h"
#include "server/errors.h"

namespace osmia::server {
namespace {

/// The protocol counts its versions from 0. Version 6 brought rows that travel by column, and version 11 has a type
/// that Spark does not use.
constexpr int64_t kVersion6 = 5;
constexpr int64_t kVersion10 = 9;

constexpr FieldId kStatusField = 1;

WireStruct success() { return WireStruct().add(1, WireType::Int32, 0); }

/// With the class first, as Spark's messages have it.
std::string messageOf(const Error& error) { return fmt::format("[{}] {}", error.errorClass(), error.what()); }

WireStruct failure(const Error& error) {
  constexpr int kErrorStatus = 3;
  return WireStruct()
      .add(1, WireType::Int32, kErrorStatus)
      .add(3, error.sqlState())
      .add(4, WireType::Int32, 0)
      .add(5, validText(messageOf(error)));
}

/// A TSessionHandle, or the start of a TOperationHandle.
WireStruct toWire(const Handle& handle) {
  return WireStruct().add(1, WireStruct().add(1, handle.id).add(2, handle.secret));
}

WireStruct toWire(const Handle& handle, OperationKind kind) {
  return toWire(handle).add(2, WireType::Int32, static_cast<int>(kind)).add(3, WireType::Bool, 1);  // hasResultSet
}

Handle handleIn(const WireValue& request) {
  const WireValue identifier = request[1][1];
  return {std::string(identifier[1].text()), std::string(identifier[2].text())};
}

/// One that fails is closed at once, since its client gets no handle to close it with.
void awaitRows(Session& session, const Handle& handle) {
  try {
    session.operation(handle.id)->awaitRows();
  } catch (const Error&) {
    session.closeOperation(handle.id);
    throw;
  }
}

/// To learn whether a table exists, PyHive's dialect of SQLAlchemy describes it, and looks for these words in the
/// error.
Error withHivesWords(const Error& error, std::string_view sql) {
  constexpr std::string_view kDescribe = "DESCRIBE ";
  if (!sql.starts_with(kDescribe) || error.errorClass() != std::string_view("TABLE_OR_VIEW_NOT_FOUND")) return error;
  const std::string_view name = sql.substr(kDescribe.size());
  return {fmt::format("{}\n  SemanticException: Table not found {}", error.what(), hidePasswords(name)),
          error.errorClass(), error.sqlState()};
}

int64_t millisecondsOf(std::chrono::system_clock::time_point time) {
  return std::chrono::duration_cast<std::chrono::milliseconds>(time.time_since_epoch()).count();
}

/// A TGetInfoValue, by the numbers of ODBC's SQLGetInfo. Not set for what is not known.
std::optional<WireStruct> infoValueOf(int64_t kind, const GuestOptions& guest) {
  constexpr int kLongestName = 128;  // What Hive says. Osmia has no limit.
  const auto text = [](std::string_view value) { return WireStruct().add(1, value); };
  switch (kind) {
    case 13:                                                                 // SERVER_NAME
    case 17: return text("Osmia");                                           // DBMS_NAME
    case 18: return text(version());                                         // DBMS_VER
    case 14: return text("\\");                                              // SEARCH_PATTERN_ESCAPE
    case 25: return text(guest.isReadOnly ? "Y" : "N");                      // DATA_SOURCE_READ_ONLY
    case 29: return text("`");                                               // IDENTIFIER_QUOTE_CHAR
    case 47: return text(validText(guest.name));                             // USER_NAME
    case 30:                                                                 // MAX_COLUMN_NAME_LEN
    case 32:                                                                 // MAX_SCHEMA_NAME_LEN
    case 35: return WireStruct().add(6, WireType::Int64, kLongestName);      // MAX_TABLE_NAME_LEN
    case 10006: return text(fmt::to_string(fmt::join(sqlKeywords(), ",")));  // ODBC_KEYWORDS
    default: return std::nullopt;
  }
}

}  // namespace

std::string Service::answer(const Call& call) {
  static constexpr std::pair<std::string_view, Method> kMethods[] = {
      {"OpenSession", &Service::openSession},
      {"CloseSession", &Service::closeSession},
      {"SetClientInfo", &Service::setClientInfo},
      {"GetInfo", &Service::getInfo},
      {"ExecuteStatement", &Service::executeStatement},
      {"GetOperationStatus", &Service::getOperationStatus},
      {"GetResultSetMetadata", &Service::getResultSetMetadata},
      {"FetchResults", &Service::fetchResults},
      {"GetLog", &Service::getLog},
      {"CancelOperation", &Service::cancelOperation},
      {"CloseOperation", &Service::closeOperation}};
  // It has no status, and only names an operation in a client's log.
  if (call.method == "GetQueryId") return replyTo(call, WireStruct().add(1, toHex(handleIn(call.request).id)));

  WireStruct response;
  try {
    const auto* method = std::ranges::find(kMethods, call.method, [](const auto& each) { return each.first; });
    if (method != std::end(kMethods)) {
      (this->*method->second)(call.request, response);
    } else if (std::optional<CatalogCall> question = catalogCallOf(call)) {
      const std::shared_ptr<Session> session = sessionOf(call.request);
      const Handle handle = session->inspect(std::move(question->work));
      awaitRows(*session, handle);
      response.add(2, toWire(handle, question->kind));
    } else {
      return unknownMethodReplyTo(call);
    }
    response.add(kStatusField, success());
  } catch (...) {
    response.add(kStatusField, failure(currentError()));
  }
  return replyTo(call, response);
}

std::shared_ptr<Session> Service::sessionOf(const WireValue& request) const {
  return sessions_.find(handleIn(request).secret);
}

std::shared_ptr<Operation> Service::operationOf(const WireValue& request) const {
  return sessionOf(request)->operation(handleIn(request).id);
}

std::vector<std::string> Service::openSecrets() {
  const std::lock_guard lock(mutex_);
  std::erase_if(ownSecrets_, [&](const std::string& secret) { return !sessions_.tryFind(secret); });
  return ownSecrets_;
}

void Service::closeSessions() {
  for (const std::string& secret : openSecrets()) sessions_.close(secret);
}

void Service::forEachOperation(const std::function<void(Operation&)>& visit) {
  for (const std::string& secret : openSecrets()) {
    const std::shared_ptr<Session> session = sessions_.tryFind(secret);
    if (!session) continue;
    for (const std::shared_ptr<Operation>& operation : session->activeOperations()) visit(*operation);
  }
}

void Service::openSession(const WireValue& request, WireStruct& response) {
  const int64_t clientsVersion = request[1].number();
  response.add(2, WireType::Int32, std::clamp<int64_t>(clientsVersion, 0, kVersion10));  // A failure must have it too.
  if (clientsVersion < kVersion6) throw invalidCall("this client is too old; use that of Hive 0.13 or later", "08004");
  if (openSecrets().size() >= kMostSessions)
    throw limitExceeded(fmt::format("a connection can have {} sessions open; close some", kMostSessions));

  const Settings configuration = request[4].textsByKey();
  const auto session = std::make_shared<Session>(database_.connect(guest_), configuration);
  sessions_.add(session);
  {
    const std::lock_guard lock(mutex_);
    ownSecrets_.push_back(session->handle().secret);
  }

  // Hive's driver fails unless the server tells it how many rows to fetch at a time.
  const std::string fetchSizeKey = "hive.server2.thrift.resultset.default.fetch.size";
  const auto asked = configuration.find("set:hiveconf:" + fetchSizeKey);
  const bool hasChosen = asked != configuration.end() && asked->second != "0";
  response.add(3, toWire(session->handle())).add(4, Settings{{fetchSizeKey, hasChosen ? asked->second : "1000"}});
}

void Service::closeSession(const WireValue& request, WireStruct& /*response*/) {
  sessions_.close(sessionOf(request)->handle().secret);
}

/// It only labels a session, as with the name of the client's application.
void Service::setClientInfo(const WireValue& request, WireStruct& /*response*/) { sessionOf(request); }

void Service::getInfo(const WireValue& request, WireStruct& response) {
  const std::optional<WireStruct> value = infoValueOf(request[2].number(), guest_);
  response.add(2, value.value_or(WireStruct().add(1, "")));  // A failure must have it too.
  sessionOf(request);
  if (!value) throw invalidCall(fmt::format("GetInfo does not know the item {}", request[2].number()), "HY096");
}

void Service::executeStatement(const WireValue& request, WireStruct& response) {
  const bool runsInBackground = request[4].number() != 0;
  const std::chrono::seconds timeout(std::clamp<int64_t>(request[5].number(), 0, INT32_MAX));
  const std::shared_ptr<Session> session = sessionOf(request);
  const Handle handle = session->execute(std::string(request[2].text()), request[3].textsByKey(), timeout);
  try {
    if (!runsInBackground) awaitRows(*session, handle);
  } catch (const Error& error) {
    throw withHivesWords(error, request[2].text());
  }
  response.add(2, toWire(handle, OperationKind::Statement));
}

void Service::getOperationStatus(const WireValue& request, WireStruct& response) {
  // Hive's driver asks again without a pause, and can send a cancellation only between two calls.
  constexpr std::chrono::milliseconds kLongPoll(250);
  const Operation::Status status = operationOf(request)->status(kLongPoll);
  response.add(2, WireType::Int32, static_cast<int>(status.state));
  if (status.error)
    response.add(3, status.error->sqlState()).add(4, WireType::Int32, 0).add(5, validText(messageOf(*status.error)));
  response.add(7, WireType::Int64, millisecondsOf(status.began));
  if (status.ended) response.add(8, WireType::Int64, millisecondsOf(*status.ended));
  response.add(9, WireType::Bool, 1);  // hasResultSet
  if (status.rowsWritten) response.add(11, WireType::Int64, static_cast<int64_t>(*status.rowsWritten));
}

void Service::getResultSetMetadata(const WireValue& request, WireStruct& response) {
  response.add(2, schemaOf(operationOf(request)->columns()));
}

void Service::fetchResults(const WireValue& request, WireStruct& response) {
  constexpr int64_t kNext = 0;
  constexpr int64_t kFirst = 4;
  const int64_t orientation = request[2].number();
  const int64_t mostRows = request[3].number();
  const bool isOfLog = request[4].number() == 1;
  if (orientation != kNext && orientation != kFirst)
    throw invalidCall("a result is streamed, so it can only be fetched forward", "HY106");
  if (mostRows <= 0 && !isOfLog) throw invalidCall("a fetch must ask for at least one row", "HY024");

  const std::shared_ptr<Operation> operation = operationOf(request);
  const Operation::Fetched fetched =
      isOfLog ? operation->fetchLog(mostRows > 0 ? mostRows : SIZE_MAX, orientation == kFirst)
              : operation->fetch(mostRows, orientation == kFirst);
  response.add(2, WireType::Bool, fetched.mayHaveMore ? 1 : 0).add(3, fetched.rows);
}

/// Impala's form of the log, which impyla asks any server for.
void Service::getLog(const WireValue& request, WireStruct& response) {
  response.add(2, validText(operationOf(request)->wholeLog()));
}

void Service::cancelOperation(const WireValue& request, WireStruct& /*response*/) { operationOf(request)->cancel(); }

void Service::closeOperation(const WireValue& request, WireStruct& /*response*/) {
  sessionOf(request)->closeOperation(handleIn(request).id);
}

}  // namespace osmia::server
