#include "runtime/decoder/recoder.h"

#include <fmt/core.h>

#include "ir/catalog.h"

namespace domino::decoder {

namespace {

using pgoutput::Value;

constexpr size_t kMostBytes = 1 << 20;
constexpr size_t kValuesAtOnce = 1000;

/// Of these, the binary form is the text.
bool isText(Oid type) {
  namespace oid = kernel::oid;
  return type == oid::Text || type == oid::Varchar || type == oid::Bpchar || type == oid::Name ||
         type == oid::Json || type == oid::Xml;
}

}  // namespace

void Recoder::define(const pgoutput::Relation& relation) {
  std::vector<Oid>& types = relations_[relation.oid] = {};
  for (const pgoutput::Relation::Column& column : relation.columns) types.push_back(column.type);
}

bool Recoder::keep(std::string_view message) {
  messages_.emplace_back(message);
  return (bytes_ += message.size()) >= kMostBytes;
}

// The server reads only the values of simple types. Reading a user's composite or array could run the checks
// of a domain in it, under our role.
const Recoder::Type& Recoder::typeOf(Oid oid) {
  if (const auto known = types_.find(oid); known != types_.end()) return known->second;
  const pg::Result rows = connection_.prepared(R"(
      SELECT CASE WHEN typtype = 'b' AND typelem <> 0 AND typlen = -1 THEN 'a' ELSE typtype END, format_type(t.oid, -1),
             typsend::oid <> 0, typdelim, part
      FROM pg_type t LEFT JOIN LATERAL (
        SELECT 0, typbasetype WHERE typtype = 'd'
        UNION ALL SELECT 0, typelem WHERE typtype = 'b' AND typelem <> 0 AND typlen = -1
        UNION ALL SELECT attnum, atttypid FROM pg_attribute WHERE attrelid = typrelid AND attnum > 0 AND NOT attisdropped
        UNION ALL SELECT 0, rngsubtype FROM pg_range WHERE rngtypid = t.oid
        UNION ALL SELECT 0, rngtypid FROM pg_range WHERE rngmultitypid = t.oid
      ) p(place, part) ON true WHERE t.oid = $1 ORDER BY place)",
                                               {oid});
  if (rows.rows() == 0) return types_[oid];
  const char letter = rows.view(0, 0).front();
  if (letter == 'd') return types_[oid] = typeOf(static_cast<Oid>(rows.integer(0, 4)));

  using enum Type::Kind;
  Type type{
      .name = rows.text(0, 1), .delimiter = rows.view(0, 3).front(), .hasBinaryForm = rows.boolean(0, 2)};
  type.kind = isText(oid) || letter == 'e' ? Text
              : oid < ir::kFirstUserOid    ? Simple
              : letter == 'a'              ? Array
              : letter == 'c'              ? Composite
              : letter == 'r'              ? Range
              : letter == 'm'              ? Multirange
                                           : Simple;
  for (int row = 0; row < rows.rows() && !rows.isNull(row, 4); ++row) {
    const Type& part = typeOf(type.parts.emplace_back(static_cast<Oid>(rows.integer(row, 4))));
    type.breaksDecoding |= !part.hasBinaryForm;
  }
  type.hasBinaryForm &= !type.breaksDecoding;
  return types_[oid] = std::move(type);
}

Wire Recoder::recode(Oid oid, std::string_view text) {
  const Type& type = typeOf(oid);
  const PartReader readPart = [this](Oid part, std::string_view value) { return recode(part, value); };
  switch (type.kind) {
    case Type::Kind::Gone:
      return std::nullopt;
    case Type::Kind::Text:
      return std::string(text);
    case Type::Kind::Simple:
      return values_[oid][std::string(text)];
    case Type::Kind::Array:
      return readArray(text, type.parts.front(), type.delimiter, readPart);
    case Type::Kind::Composite:
      return readComposite(text, type.parts, readPart);
    case Type::Kind::Range:
      return readRange(text, type.parts.front(), readPart);
    case Type::Kind::Multirange:
      return readMultirange(text, type.parts.front(), readPart);
  }
  return std::nullopt;
}

std::span<const Value> Recoder::recode(Oid relation, std::span<const Value> row, std::vector<Value>& values,
                                       std::vector<std::string>& bytes) {
  const auto types = relations_.find(relation);
  if (row.empty() || types == relations_.end() || types->second.size() != row.size()) return row;
  values.assign(row.begin(), row.end());
  bytes.resize(row.size());
  for (size_t i = 0; i < row.size(); ++i) {
    if (row[i].kind != Value::Kind::Text) continue;
    const Type& type = typeOf(types->second[i]);
    if (type.breaksDecoding) lastNeeded_ = Clock::now();
    if (!type.hasBinaryForm) continue;
    if (Wire wire = recode(types->second[i], row[i].bytes)) {
      values[i] = {Value::Kind::Binary, bytes[i] = std::move(*wire)};
    } else {
      // A type that was dropped or has other fields now is of no stream's concern, or has had it rebuilt. Any
      // other value is unknown, which its readers must be told.
      values[i] = {type.kind == Type::Kind::Simple ? Value::Kind::Unchanged : Value::Kind::Null, {}};
    }
  }
  return values;
}

void Recoder::askServer(const std::string& type, std::span<std::pair<const std::string, Wire>*> values) try {
  std::string sql;
  std::vector<pg::Parameter> texts;
  for (const auto* value : values) {
    texts.emplace_back(value->first);
    sql += fmt::format("{} (${}::{})", sql.empty() ? "VALUES" : ",", texts.size(), type);
  }
  const pg::Result wires = connection_.query(sql, texts, pg::Format::Binary);
  for (int row = 0; row < wires.rows(); ++row) values[row]->second = wires.text(row, 0);
} catch (const pg::Error& error) {
  // Such as the name of a table that is gone, in a regclass.
  if (error.isTransient()) throw;
  if (values.size() == 1) return;
  askServer(type, values.first(values.size() / 2));
  askServer(type, values.subspan(values.size() / 2));
}

void Recoder::flush(const std::function<void(const pgoutput::Change&, size_t)>& consume) {
  if (messages_.empty()) return;
  std::vector<Value> oldRow, newRow;
  std::vector<std::string> oldBytes, newBytes;
  const auto recodeAll = [&](const auto& take) {
    for (const std::string& message : messages_) {
      auto change = std::get<pgoutput::Change>(parser_.parse(message));
      change.oldRow = recode(change.relation, change.oldRow, oldRow, oldBytes);
      change.newRow = recode(change.relation, change.newRow, newRow, newBytes);
      take(change, message.size());
    }
  };

  // The first pass finds the values to ask for.
  recodeAll([](const pgoutput::Change&, size_t) {});
  for (auto& [type, texts] : values_) {
    std::vector<std::pair<const std::string, Wire>*> all;
    for (auto& value : texts) all.push_back(&value);
    for (size_t first = 0; first < all.size(); first += kValuesAtOnce)
      askServer(typeOf(type).name,
                std::span(all).subspan(first, std::min(kValuesAtOnce, all.size() - first)));
  }
  recodeAll(consume);

  messages_.clear();
  bytes_ = 0;
  values_.clear();
  // No message tells when a composite's fields change.
  types_.erase(types_.lower_bound(ir::kFirstUserOid), types_.end());
}

}  // namespace domino::decoder
