#include "runtime/postgres/connection.h"

namespace domino::pg {

namespace {

void rollBack(Connection& connection) try {
  if (connection.inTransaction()) connection.execute("ROLLBACK");
} catch (const Error&) {
  // The connection is lost, and the transaction with it.
}

}  // namespace

Transaction::Transaction(Connection& connection, const std::string& begin) : connection_(connection) {
  try {
    connection_.execute(begin);
  } catch (const Error&) {
    rollBack(connection_);
    throw;
  }
}

Transaction::~Transaction() {
  if (open_) rollBack(connection_);
}

void Transaction::commit() {
  open_ = false;
  // The server answers the COMMIT of a failed transaction with a rollback, and no error.
  if (connection_.execute("COMMIT").commandTag() != "COMMIT") {
    throw Error("the transaction had failed, and was rolled back", "25P02");
  }
}

}  // namespace domino::pg
