#include "runtime/decoder/pgoutput.h"

namespace domino::decoder::pgoutput {

namespace {

[[noreturn]] void unknown(const char* what, char tag) {
  throw ProtocolError(std::string(what) + " of unknown kind " + std::to_string(static_cast<uint8_t>(tag)));
}

std::span<const Value> parseRow(Cursor& cursor, std::vector<Value>& values) {
  values.resize(cursor.int16());
  for (Value& value : values) {
    char tag = cursor.byte();
    value.kind = static_cast<Value::Kind>(tag);
    if (value.kind == Value::Kind::Binary || value.kind == Value::Kind::Text) {
      value.bytes = cursor.bytes(cursor.int32());
    } else if (value.kind == Value::Kind::Null || value.kind == Value::Kind::Unchanged) {
      value.bytes = {};
    } else {
      unknown("a value", tag);
    }
  }
  return values;
}

Begin parseBegin(Cursor& cursor) {
  Lsn lsn = cursor.int64();
  auto time = static_cast<int64_t>(cursor.int64());
  return {{lsn, cursor.int32()}, time};
}

Commit parseCommit(Cursor& cursor) {
  cursor.byte();   // Flags.
  cursor.int64();  // The LSN that Begin had.
  return {cursor.int64()};
}

Relation parseRelation(Cursor& cursor) {
  Relation relation{.oid = cursor.int32()};
  cursor.string();  // Schema.
  cursor.string();  // Name.
  relation.replicaIdentity = cursor.byte();
  for (uint16_t left = cursor.int16(); left > 0; --left) {
    cursor.byte();  // Whether it is part of the key.
    relation.columns.push_back({std::string(cursor.string()), cursor.int32()});
    cursor.int32();  // Type modifier.
  }
  return relation;
}

Truncate parseTruncate(Cursor& cursor) {
  uint32_t count = cursor.int32();
  cursor.byte();  // CASCADE and RESTART IDENTITY.
  Truncate truncate;
  for (; count > 0; --count) truncate.relations.push_back(cursor.int32());
  return truncate;
}

Emitted parseEmitted(Cursor& cursor) {
  bool transactional = (cursor.byte() & 1) != 0;
  cursor.int64();  // Its own LSN.
  return {transactional, cursor.string(), cursor.bytes(cursor.int32())};
}

}  // namespace

std::string_view Cursor::string() {
  std::string_view text = bytes(rest_.find('\0'));
  byte();
  return text;
}

void Cursor::endedEarly() {
  throw ProtocolError("a message that ends early");
}

Message Parser::parse(std::string_view bytes) {
  Cursor cursor(bytes);
  switch (char tag = cursor.byte()) {
    case 'I':
    case 'U':
    case 'D':
      return parseChange(static_cast<Change::Kind>(tag), cursor);
    case 'B':
      return parseBegin(cursor);
    case 'C':
      return parseCommit(cursor);
    case 'Y':
      return Type{cursor.int32(), cursor.string(), cursor.string()};
    case 'R':
      return parseRelation(cursor);
    case 'T':
      return parseTruncate(cursor);
    case 'M':
      return parseEmitted(cursor);
    case 'O':
      return Origin{};
    default:
      unknown("a message", tag);
  }
}

Change Parser::parseChange(Change::Kind kind, Cursor& cursor) {
  Change change{.kind = kind, .relation = cursor.int32(), .old = Change::Old::None};
  char tag = cursor.byte();
  if (kind != Change::Kind::Insert && (tag == 'K' || tag == 'O')) {
    change.old = tag == 'K' ? Change::Old::Key : Change::Old::Whole;
    change.oldRow = parseRow(cursor, oldRow_);
    if (kind == Change::Kind::Delete) return change;
    tag = cursor.byte();
  }
  if (tag != 'N' || kind == Change::Kind::Delete) unknown("a row", tag);
  change.newRow = parseRow(cursor, newRow_);
  return change;
}

}  // namespace domino::decoder::pgoutput
