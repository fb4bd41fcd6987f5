// Functions of text and bytea, and LIKE.
#include <limits>

#include "ir/functions/areas.h"
#include "ir/functions/constants.h"
#include "ir/functions/entry.h"
#include "kernel/resources.h"
#include "kernel/text/like.h"
#include "kernel/text/strings.h"
#include "kernel/text/utf8.h"

namespace domino::ir::functions {

namespace {

using namespace kernel::oid;
namespace text = kernel::text;
using kernel::CallShape;
using kernel::Settings;
using std::string_view;
using text::CaseMapper;

bool isDeterministic(const CallShape& shape, const Settings&) {
  return shape.collation.provider != Collation::Provider::None && shape.collation.deterministic;
}

bool mapsCase(const CallShape& shape, const Settings& settings) {
  return settings.delegate || CaseMapper::open(shape.collation) != nullptr;
}

bool hasCount(const CallShape& shape, const Settings&) {
  return constantInteger(shape, 2).value_or(-1) >= 0;
}

bool hasField(const CallShape& shape, const Settings& settings) {
  return isDeterministic(shape, settings) && constantInteger(shape, 2).value_or(0) != 0;
}

bool isExplicitCast(const CallShape& shape, const Settings&) {
  return shape.constants[2] == "\1";
}

/// Minor releases differ on right() of the least integer.
bool avoidsLeastInteger(const CallShape& shape, const Settings&) {
  constexpr int32_t kLeast = std::numeric_limits<int32_t>::min();
  return constantInteger(shape, 1).value_or(kLeast) != kLeast;
}

struct Casing : kernel::Prepared {
  const CaseMapper* mapper = nullptr;
};

std::unique_ptr<const kernel::Prepared> prepareCasing(const CallShape& shape,
                                                      kernel::Environment& environment) {
  auto casing = std::make_unique<Casing>();
  casing->mapper = environment.resources().caseMapper(shape.collation);
  return casing;
}

template <CaseMapper::Case Target>
string_view changeCase(Context& context, const Casing& casing, string_view value) {
  return casing.mapper->map(context.arena, value, Target);
}

template <CaseMapper::Case Target>
Entry caseFunction(string_view name, Signature signature) {
  return strict<&changeCase<Target>>(name, signature, Text).accepts(mapsCase).prepare(prepareCasing);
}

template <auto Trim>
string_view trimSpaces(string_view value) {
  return Trim(value, " ");
}

template <auto Pad>
Status padWithSpaces(Context& context, string_view value, int32_t width, string_view& result) {
  return Pad(context, value, width, " ", result);
}

string_view unchanged(string_view value) {
  return value;
}

template <bool Negated>
Status like(Context& context, string_view value, string_view pattern, bool& result) {
  const Status status = text::like(context, value, pattern, result);
  result = result != Negated;
  return status;
}

template <bool Negated>
Status likeInAnyCase(Context& context, const Casing& casing, string_view value, string_view pattern,
                     bool& result) {
  return like<Negated>(context, casing.mapper->lower(context.arena, value),
                       casing.mapper->lower(context.arena, pattern), result);
}

template <bool AnyCase, bool SafePattern>
bool acceptsLike(const CallShape& shape, const Settings& settings) {
  if (SafePattern && (!shape.constants[1] || text::endsInEscape(*shape.constants[1]))) return false;
  return isDeterministic(shape, settings) && (!AnyCase || mapsCase(shape, settings));
}

template <bool Negated>
void addLike(Table& table, string_view name, Signature signature) {
  const Entry entry = strict<&like<Negated>>(name, signature, Bool);
  table.add({entry.accepts(acceptsLike<false, true>).infallible(), entry.accepts(acceptsLike<false, false>)});
}

template <bool Negated>
void addLikeInAnyCase(Table& table, string_view name, Signature signature) {
  const Entry entry = strict<&likeInAnyCase<Negated>>(name, signature, Bool).prepare(prepareCasing);
  table.add({entry.accepts(acceptsLike<true, true>).infallible(), entry.accepts(acceptsLike<true, false>)});
}

void addPatternFunctions(Table& table) {
  for (const auto& [prefix, type] : {std::pair("text", Text), {"bpchar", Bpchar}, {"name", Name}}) {
    addLike<false>(table, prefix + std::string("like"), {type, Text});
    addLike<true>(table, prefix + std::string("nlike"), {type, Text});
    addLikeInAnyCase<false>(table, prefix + std::string("iclike"), {type, Text});
    addLikeInAnyCase<true>(table, prefix + std::string("icnlike"), {type, Text});
  }
  addLikeInAnyCase<false>(table, "citext.texticlike", {});
  addLikeInAnyCase<true>(table, "citext.texticnlike", {});
  table.add({strict<&text::likeEscape>("like_escape", {Text, Text}, Text)});
}

}  // namespace

void addTextFunctions(Table& table) {
  for (const string_view name : {"length", "char_length", "character_length"}) {
    table.add({
        strict<&text::length>(name, {Text}, Int4),
        strict<&text::paddedLength>(name, {Bpchar}, Int4),
    });
  }
  for (const string_view name : {"substr", "substring"}) {
    table.add({
        strict<&text::substring>(name, {Text, Int4, Int4}, Text).accepts(hasCount).infallible(),
        strict<&text::substring>(name, {Text, Int4, Int4}, Text),
        strict<&text::substringFrom>(name, {Text, Int4}, Text),
        strict<&text::subbytes>(name, {Bytea, Int4, Int4}, Bytea),
        strict<&text::subbytesFrom>(name, {Bytea, Int4}, Bytea),
    });
  }
  table.add({
      strict<&text::concatenate>("textcat", {Text, Text}, Text),
      strict<&text::concatenate>("byteacat", {Bytea, Bytea}, Bytea),
      strict<&text::octetLength>("octet_length", {Text}, Int4),
      strict<&text::octetLength>("octet_length", {Bpchar}, Int4),
      strict<&text::octetLength>("octet_length", {Bytea}, Int4),
      strict<&text::octetLength>("length", {Bytea}, Int4),
      caseFunction<CaseMapper::Case::Lower>("lower", {Text}),
      caseFunction<CaseMapper::Case::Upper>("upper", {Text}),
      caseFunction<CaseMapper::Case::Title>("initcap", {Text}),
      strict<&text::left>("left", {Text, Int4}, Text),
      strict<&text::right>("right", {Text, Int4}, Text).accepts(avoidsLeastInteger),
      strict<&text::trim>("btrim", {Text, Text}, Text),
      strict<&text::trimLeft>("ltrim", {Text, Text}, Text),
      strict<&text::trimRight>("rtrim", {Text, Text}, Text),
      strict<&trimSpaces<&text::trim>>("btrim", {Text}, Text),
      strict<&trimSpaces<&text::trimLeft>>("ltrim", {Text}, Text),
      strict<&trimSpaces<&text::trimRight>>("rtrim", {Text}, Text),
      strict<&text::padLeft>("lpad", {Text, Int4, Text}, Text),
      strict<&text::padRight>("rpad", {Text, Int4, Text}, Text),
      strict<&padWithSpaces<&text::padLeft>>("lpad", {Text, Int4}, Text),
      strict<&padWithSpaces<&text::padRight>>("rpad", {Text, Int4}, Text),
      strict<&text::position>("strpos", {Text, Text}, Int4).accepts(isDeterministic),
      strict<&text::position>("position", {Text, Text}, Int4).accepts(isDeterministic),
      strict<&text::startsWith>("starts_with", {Text, Text}, Bool).accepts(isDeterministic),
      strict<&text::replace>("replace", {Text, Text, Text}, Text).accepts(isDeterministic),
      strict<&text::splitPart>("split_part", {Text, Text, Int4}, Text).accepts(hasField).infallible(),
      strict<&text::splitPart>("split_part", {Text, Text, Int4}, Text).accepts(isDeterministic),
      strict<&text::translate>("translate", {Text, Text, Text}, Text),
      strict<&text::repeat>("repeat", {Text, Int4}, Text),
      strict<&text::reverse>("reverse", {Text}, Text),
      strict<&text::firstCodePoint>("ascii", {Text}, Int4),
      strict<&text::fromCodePoint>("chr", {Int4}, Text),
      strict<&text::toVarchar>("varchar", {Varchar, Int4, Bool}, Varchar)
          .accepts(isExplicitCast)
          .infallible(),
      strict<&text::toVarchar>("varchar", {Varchar, Int4, Bool}, Varchar),
      strict<&text::toBpchar>("bpchar", {Bpchar, Int4, Bool}, Bpchar),
      strict<&text::withoutPadding>("text", {Bpchar}, Text),
      strict<&unchanged>("text", {Name}, Text),
      strict<&text::toName>("name", {Text}, Name),
  });
  addPatternFunctions(table);
}

}  // namespace domino::ir::functions
