#include "frontend/expression/types/overloads.h"

#include <algorithm>

#include "frontend/expression/types/polymorphism.h"
#include "frontend/expression/types/type_rules.h"

namespace domino::frontend::expression {
namespace {

using Signature = std::vector<Oid>;

/// Narrows a list of signatures down, one rule after the other.
class Contest {
 public:
  Contest(ir::Catalog& catalog, const std::vector<Signature>& signatures, Signature given)
      : catalog_(catalog), signatures_(signatures), given_(std::move(given)) {}

  /// The positions of the winners.
  std::vector<size_t> run() {
    for (size_t i = 0; i < signatures_.size(); ++i) {
      if (signatures_[i] == given_) return {i};
      if (accepts(catalog_, signatures_[i], given_)) left_.push_back(i);
    }
    for (Oid& type : given_) type = catalog_.baseType(type);
    keepMost([](Oid declared, Oid given) { return declared == given; });
    keepMost([&](Oid declared, Oid given) {
      const ir::TypeInfo& type = catalog_.typeInfo(declared);
      return declared == given || (type.preferred && type.category == catalog_.typeInfo(given).category);
    });
    if (left_.size() > 1) guessCategories();
    if (left_.size() > 1) assumeOneType();
    return left_;
  }

 private:
  /// Keeps the signatures in which the most typed arguments pass the test.
  template <typename Test>
  void keepMost(const Test& test) {
    const auto score = [&](size_t candidate) {
      size_t count = 0;
      for (size_t i = 0; i < given_.size(); ++i) {
        count += given_[i] != oid::Unknown && test(signatures_[candidate][i], given_[i]);
      }
      return count;
    };
    size_t best = 0;
    for (const size_t candidate : left_) best = std::max(best, score(candidate));
    std::erase_if(left_, [&](size_t candidate) { return score(candidate) < best; });
  }

  /// An untyped literal is a string if any signature takes one there, or else of the category that all take.
  void guessCategories() {
    std::vector<size_t> kept = left_;
    for (size_t i = 0; i < given_.size(); ++i) {
      if (given_[i] != oid::Unknown) continue;
      std::map<char, bool> hasPreferred;
      for (const size_t candidate : left_) {
        const ir::TypeInfo& type = catalog_.typeInfo(signatures_[candidate][i]);
        hasPreferred[type.category] |= type.preferred;
      }
      if (hasPreferred.size() > 1 && !hasPreferred.contains(kStringCategory)) return;
      const char category = hasPreferred.size() > 1 ? kStringCategory : hasPreferred.begin()->first;
      std::erase_if(kept, [&](size_t candidate) {
        const ir::TypeInfo& type = catalog_.typeInfo(signatures_[candidate][i]);
        return type.category != category || (hasPreferred[category] && !type.preferred);
      });
    }
    if (!kept.empty()) left_ = kept;
  }

  /// If the typed arguments have one type, the untyped ones may have it too.
  void assumeOneType() {
    std::set<Oid> known(given_.begin(), given_.end());
    if (known.erase(oid::Unknown) == 0 || known.size() != 1) return;
    const Signature assumed(given_.size(), *known.begin());
    std::vector<size_t> kept = left_;
    std::erase_if(kept,
                  [&](size_t candidate) { return !accepts(catalog_, signatures_[candidate], assumed); });
    if (kept.size() == 1) left_ = kept;
  }

  ir::Catalog& catalog_;
  const std::vector<Signature>& signatures_;
  Signature given_;
  std::vector<size_t> left_;
};

std::optional<Reading> read(const ir::FunctionInfo& function, const CallForm& form) {
  const size_t parameters = function.arguments.size();
  const bool expands = function.variadic && !form.variadic;
  if (expands && !form.names.empty()) return std::nullopt;
  Reading reading{.function = &function, .gathers = expands && form.types.size() >= parameters};
  std::vector<bool> isGiven(parameters);
  for (size_t i = 0; i < form.types.size(); ++i) {
    size_t position = reading.gathers ? std::min(i, parameters - 1) : i;
    if (!form.names.empty() && !form.names[i].empty()) {
      const std::vector<std::string>& names = function.argumentNames;
      position = std::find(names.begin(), names.end(), form.names[i]) - names.begin();
      if (position == names.size() || isGiven[position]) return std::nullopt;
    }
    if (position >= parameters) return std::nullopt;
    isGiven[position] = true;
    reading.positions.push_back(position);
    const bool isGathered = reading.gathers && position == parameters - 1;
    reading.declared.push_back(isGathered ? function.variadic : function.arguments[position]);
  }
  for (size_t position = 0; position + function.defaults < parameters; ++position) {
    if (!isGiven[position]) return std::nullopt;
  }
  return reading;
}

/// Those that fit the number and the names of the arguments, whatever their types.
std::vector<Reading> readingsOf(ir::Catalog& catalog, const QualifiedName& name, const CallForm& form) {
  std::vector<Reading> readings;
  for (const ir::FunctionInfo* function : catalog.functions(name.schema, name.name)) {
    std::optional<Reading> reading = read(*function, form);
    if (!reading) continue;
    const auto twin = std::find_if(readings.begin(), readings.end(),
                                   [&](const Reading& other) { return other.declared == reading->declared; });
    if (twin == readings.end()) {
      readings.push_back(std::move(*reading));
      continue;
    }
    // An earlier schema hides a later one. Within one schema, a plain list of parameters beats a variadic
    // one.
    if (twin->function->schema != function->schema) continue;
    if (twin->gathers && !reading->gathers) {
      *twin = std::move(*reading);
    } else if (twin->gathers == reading->gathers && twin->function->arguments != function->arguments) {
      twin->isAmbiguous = true;
    }
  }
  return readings;
}

}  // namespace

std::vector<Oid> operandTypes(const ir::OperatorInfo& op) {
  return op.left ? Signature{op.left, op.right} : Signature{op.right};
}

std::vector<const ir::OperatorInfo*> bestOperators(ir::Catalog& catalog, const QualifiedName& name,
                                                   const std::vector<Oid>& given) {
  std::vector<const ir::OperatorInfo*> visible;
  std::vector<Signature> signatures;
  for (const ir::OperatorInfo* op : catalog.operators(name.schema, name.name)) {
    Signature signature = operandTypes(*op);
    if (signature.size() != given.size() || std::count(signatures.begin(), signatures.end(), signature) > 0)
      continue;
    if (signature == given) return {op};
    visible.push_back(op);
    signatures.push_back(std::move(signature));
  }
  if (given.size() == 2 && (given[0] == oid::Unknown) != (given[1] == oid::Unknown)) {
    const Oid known = given[0] == oid::Unknown ? given[1] : given[0];
    for (const Oid type : {known, catalog.baseType(known)}) {
      const auto exact = std::find(signatures.begin(), signatures.end(), Signature{type, type});
      if (exact != signatures.end()) return {visible[exact - signatures.begin()]};
    }
  }
  std::vector<const ir::OperatorInfo*> best;
  for (const size_t winner : Contest(catalog, signatures, given).run()) best.push_back(visible[winner]);
  return best;
}

std::vector<Reading> bestReadings(ir::Catalog& catalog, const QualifiedName& name, const CallForm& form) {
  const std::vector<Reading> readings = readingsOf(catalog, name, form);
  std::vector<Signature> signatures;
  for (const Reading& reading : readings) signatures.push_back(reading.declared);
  std::vector<Reading> best;
  for (const size_t winner : Contest(catalog, signatures, form.types).run()) best.push_back(readings[winner]);
  return best;
}

}  // namespace domino::frontend::expression
