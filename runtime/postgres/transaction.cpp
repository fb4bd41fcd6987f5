#include <libpq-fe.h>

#include "runtime/postgres/connection.h"

namespace domino::pg {

Transaction::Transaction(Connection& connection, const std::string& begin) : connection_(connection) {
  try {
    connection_.execute(begin);
  } catch (const Error&) {
    if (connection_.inTransaction()) PQclear(PQexec(connection_.handle(), "ROLLBACK"));
    throw;
  }
}

Transaction::~Transaction() {
  if (open_ && connection_.inTransaction()) PQclear(PQexec(connection_.handle(), "ROLLBACK"));
}

void Transaction::commit() {
  open_ = false;
  // The server answers the COMMIT of a failed transaction with a rollback, and no error.
  if (connection_.execute("COMMIT").commandTag() != "COMMIT") {
    throw Error("the transaction had failed, and was rolled back", "25P02");
  }
}

}  // namespace domino::pg
