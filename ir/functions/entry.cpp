#include "ir/functions/entry.h"

namespace domino::ir::functions {

Entry Entry::inlined(Inline as) const {
  Entry entry = *this;
  entry.inlinedAs = as;
  return entry;
}

Entry Entry::accepts(Accepts test) const {
  Entry entry = *this;
  entry.acceptsCall = test;
  return entry;
}

Entry Entry::prepare(Prepare make) const {
  Entry entry = *this;
  entry.prepareCall = make;
  return entry;
}

Entry Entry::infallible() const {
  Entry entry = *this;
  entry.fallible = false;
  return entry;
}

Entry Entry::nonStrict() const {
  Entry entry = *this;
  entry.strict = false;
  return entry;
}

void Table::add(std::initializer_list<Entry> entries) {
  for (const Entry& entry : entries) {
    functions_.push_back({names_.emplace_back(entry.name), entry.signature, entry.result, entry.kernel,
                          entry.strict, entry.fallible, entry.inlinedAs, entry.acceptsCall,
                          entry.prepareCall});
  }
}

void addComparisons(Table& table, std::string_view pattern, Signature signature, const Comparisons& kernels,
                    const ComparisonOptions& options) {
  constexpr std::pair<std::string_view, Inline> kOperators[] = {
      {"eq", Inline::Equal},       {"ne", Inline::NotEqual}, {"lt", Inline::Less},
      {"le", Inline::LessOrEqual}, {"gt", Inline::Greater},  {"ge", Inline::GreaterOrEqual}};
  for (size_t i = 0; i < kernels.kernels.size(); ++i) {
    std::string name(pattern);
    name.replace(name.find('%'), 1, kOperators[i].first);
    table.add({{name, signature, kernel::oid::Bool, kernels.kernels[i], true,
                kernels.fallible && !options.infallible,
                options.inlined ? kOperators[i].second : Inline::None, options.accepts, options.prepare}});
  }
}

}  // namespace domino::ir::functions
