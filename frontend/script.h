// SQL scripts, as people save them and type them.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "frontend/diagnostic.h"

namespace domino::frontend {

struct ScriptItem {
  enum class Kind {
    Sql,        ///< For PostgreSQL.
    Stream,     ///< For parseStreamStatement.
    CopyIn,     ///< COPY ... FROM STDIN.
    Backslash,  ///< One of psql's commands, up to the end of its line. It ends any statement before it.
  };
  Kind kind;
  std::string text;      ///< From its first token to its last, without the semicolon.
  size_t offset = 0;     ///< Of `text` in the script.
  std::string copyData;  ///< The lines after a CopyIn, up to `\.`.
};

/// Never fails: what is malformed is left for the parser or the server to refuse.
std::vector<ScriptItem> splitScript(std::string_view script);

/// Finds what no SQL has, and most editors do not show: a zero byte, a terminal's escape code outside
/// strings and comments, or a no-break space among a statement's first words.
std::optional<Diagnostic> findStrayBytes(std::string_view script);

/// The stream statement that an item of kind Sql gives to domino.execute or domino.submit as a literal.
std::optional<ScriptItem> wrappedStatement(const ScriptItem& item);

/// Whether text typed at a prompt leaves no statement, comment or COPY data open.
bool isComplete(std::string_view typed);

struct Translation {
  std::string sql;
  std::vector<std::string> notices;
  /// What Citus can make of a DISTRIBUTED clause. Without it, that is dropped with the notice.
  struct Distribution {
    std::string table;   ///< As it was written.
    std::string column;  ///< Likewise; empty for DISTRIBUTED REPLICATED.
    std::string notice;
  };
  std::optional<Distribution> distribution;
};

/// Rewrites one statement of kind Sql, so that what was written for YMatrix runs on PostgreSQL with Domino.
/// Any other statement comes back as it was.
Translation translateYMatrix(std::string_view statement);

}  // namespace domino::frontend
