#pragma once

#include "server/session.h"

namespace osmia::server {

/// HiveServer2's service, TCLIService, for one client that has logged in. The sessions that it opens end with it.
class Service {
 public:
  /// impyla opens one for each cursor.
  static constexpr size_t kMostSessions = 1024;

  Service(const Database& database, GuestOptions guest, Sessions& sessions)
      : database_(database), guest_(std::move(guest)), sessions_(sessions) {}
  Service(const Service&) = delete;
  Service& operator=(const Service&) = delete;

  /// The whole reply. A call that fails has one too. For the client's own thread, as is the next.
  std::string answer(const Call& call);
  void closeSessions();

  /// For any thread. The visitor must not wait.
  void forEachOperation(const std::function<void(Operation&)>& visit);

 private:
  /// A method adds the fields of its response but the first, which is the status.
  using Method = void (Service::*)(const WireValue& request, WireStruct& response);

  /// Of the handle in a request's first field.
  std::shared_ptr<Session> sessionOf(const WireValue& request) const;
  std::shared_ptr<Operation> operationOf(const WireValue& request) const;

  std::vector<std::string> openSecrets();

  void openSession(const WireValue& request, WireStruct& response);
  void closeSession(const WireValue& request, WireStruct& response);
  void setClientInfo(const WireValue& request, WireStruct& response);
  void getInfo(const WireValue& request, WireStruct& response);
  void executeStatement(const WireValue& request, WireStruct& response);
  void getOperationStatus(const WireValue& request, WireStruct& response);
  void getResultSetMetadata(const WireValue& request, WireStruct& response);
  void fetchResults(const WireValue& request, WireStruct& response);
  void getLog(const WireValue& request, WireStruct& response);
  void cancelOperation(const WireValue& request, WireStruct& response);
  void closeOperation(const WireValue& request, WireStruct& response);

  const Database& database_;
  const GuestOptions guest_;
  Sessions& sessions_;

  /// Guards the secrets of the sessions that this client has opened. Another may have closed some.
  std::mutex mutex_;
  std::vector<std::string> ownSecrets_;
};

}  // namespace osmia::server
