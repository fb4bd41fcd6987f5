#include "runtime/decoder/pgoutput.h"

namespace domino::decoder::pgoutput {

namespace {

[[noreturn]] void unknown(const char* what, char tag) {
  throw ProtocolError(std::string(what) + " of unknown kind " + std::to_string(static_cast<uint8_t>(tag)));
}

std::span<const Value> parseRow(kernel::WireReader& wire, std::vector<Value>& values) {
  values.resize(wire.read<uint16_t>());
  for (Value& value : values) {
    char tag = wire.byte();
    value.kind = static_cast<Value::Kind>(tag);
    if (value.kind == Value::Kind::Binary || value.kind == Value::Kind::Text) {
      value.bytes = wire.take(wire.read<uint32_t>());
    } else if (value.kind == Value::Kind::Null || value.kind == Value::Kind::Unchanged) {
      value.bytes = {};
    } else {
      unknown("a value", tag);
    }
  }
  return values;
}

Begin parseBegin(kernel::WireReader& wire) {
  Lsn lsn = wire.read<uint64_t>();
  auto time = static_cast<int64_t>(wire.read<uint64_t>());
  return {{lsn, wire.read<uint32_t>()}, time};
}

Commit parseCommit(kernel::WireReader& wire) {
  wire.byte();            // Flags.
  wire.read<uint64_t>();  // The LSN that Begin had.
  return {wire.read<uint64_t>()};
}

/// The fields that the messages of a two-phase commit have in common.
Outcome parsePhase(kernel::WireReader& wire) {
  const Lsn lsn = wire.read<uint64_t>();
  const Lsn end = wire.read<uint64_t>();
  const auto time = static_cast<int64_t>(wire.read<uint64_t>());
  return {{{lsn, wire.read<uint32_t>()}, time}, end, wire.string(), true};
}

Outcome parseRollback(kernel::WireReader& wire) {
  wire.read<uint64_t>();  // The end of its PREPARE.
  const Lsn end = wire.read<uint64_t>();
  wire.read<uint64_t>();  // The time of that.
  const auto time = static_cast<int64_t>(wire.read<uint64_t>());
  // The message does not say where its record starts.
  return {{{end - 1, wire.read<uint32_t>()}, time}, end, wire.string(), false};
}

Relation parseRelation(kernel::WireReader& wire) {
  Relation relation{.oid = wire.read<uint32_t>()};
  wire.string();  // Schema.
  relation.name = wire.string();
  relation.replicaIdentity = wire.byte();
  for (uint16_t left = wire.read<uint16_t>(); left > 0; --left) {
    wire.byte();  // Whether it is part of the key.
    relation.columns.push_back({std::string(wire.string()), wire.read<uint32_t>()});
    wire.read<uint32_t>();  // Type modifier.
  }
  return relation;
}

Truncate parseTruncate(kernel::WireReader& wire) {
  uint32_t count = wire.read<uint32_t>();
  wire.byte();  // CASCADE and RESTART IDENTITY.
  Truncate truncate;
  for (; count > 0; --count) truncate.relations.push_back(wire.read<uint32_t>());
  return truncate;
}

Emitted parseEmitted(kernel::WireReader& wire) {
  bool transactional = (wire.byte() & 1) != 0;
  wire.read<uint64_t>();  // Its own LSN.
  return {transactional, wire.string(), wire.take(wire.read<uint32_t>())};
}

}  // namespace

Message Parser::parse(std::string_view bytes) {
  kernel::WireReader wire(bytes);
  switch (char tag = wire.byte()) {
    case 'I':
    case 'U':
    case 'D':
      return parseChange(static_cast<Change::Kind>(tag), wire);
    case 'B':
      return parseBegin(wire);
    case 'C':
      return parseCommit(wire);
    case 'b':
      return parsePhase(wire).begin;
    case 'P': {
      wire.byte();  // Flags, as in the next two.
      const Outcome phase = parsePhase(wire);
      return Prepare{phase.end, phase.gid};
    }
    case 'K':
    case 'r':
      wire.byte();
      return tag == 'K' ? parsePhase(wire) : parseRollback(wire);
    case 'Y':
      return Type{wire.read<uint32_t>(), wire.string(), wire.string()};
    case 'R':
      return parseRelation(wire);
    case 'T':
      return parseTruncate(wire);
    case 'M':
      return parseEmitted(wire);
    case 'O':
      return Origin{};
    default:
      unknown("a message", tag);
  }
}

Change Parser::parseChange(Change::Kind kind, kernel::WireReader& wire) {
  Change change{.kind = kind, .relation = wire.read<uint32_t>(), .old = Change::Old::None};
  char tag = wire.byte();
  if (kind != Change::Kind::Insert && (tag == 'K' || tag == 'O')) {
    change.old = tag == 'K' ? Change::Old::Key : Change::Old::Whole;
    change.oldRow = parseRow(wire, oldRow_);
    if (kind == Change::Kind::Delete) return change;
    tag = wire.byte();
  }
  if (tag != 'N' || kind == Change::Kind::Delete) unknown("a row", tag);
  change.newRow = parseRow(wire, newRow_);
  return change;
}

}  // namespace domino::decoder::pgoutput
