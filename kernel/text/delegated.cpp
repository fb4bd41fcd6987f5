// Collations that the server applies for us, one value or pair at a time.
#include <stdexcept>
#include <utility>

#include "kernel/text/collation.h"

namespace domino::kernel::text {

namespace {

/// Kernels run under generated code, through which no exception may pass.
template <typename Ask, typename Answer>
Answer askOr(std::exception_ptr& failure, const Ask& ask, Answer standIn) {
  try {
    if (!failure) return ask();
  } catch (const std::exception&) {
    failure = std::current_exception();
  }
  return standIn;
}

class Delegated final : public Collator, public CaseMapper {
 public:
  Delegated(const Delegate& delegate, Collation collation, std::exception_ptr& failure)
      : delegate_(delegate), collation_(std::move(collation)), failure_(failure) {}

  int compare(std::string_view a, std::string_view b) const override {
    return a == b ? 0 : askOr(failure_, [&] { return delegate_.compare(collation_, a, b); }, a.compare(b));
  }

  std::string_view key(Arena&, std::string_view text) const override {
    if (!collation_.deterministic && !failure_) {
      failure_ =
          std::make_exception_ptr(std::runtime_error("text under collation " + collation_.name +
                                                     " cannot be a key: this machine lacks that collation, "
                                                     "or has another version of it than the server"));
    }
    return text;
  }

  std::string_view map(Arena& arena, std::string_view text, Case target) const override {
    return askOr(failure_, [&] { return arena.copy(delegate_.map(collation_, text, target)); }, text);
  }

 private:
  const Delegate& delegate_;
  const Collation collation_;
  std::exception_ptr& failure_;
};

}  // namespace

std::unique_ptr<const Collator> Collator::delegated(const Delegate& delegate, const Collation& collation,
                                                    std::exception_ptr& failure) {
  return std::make_unique<Delegated>(delegate, collation, failure);
}

std::unique_ptr<const CaseMapper> CaseMapper::delegated(const Delegate& delegate, const Collation& collation,
                                                        std::exception_ptr& failure) {
  return std::make_unique<Delegated>(delegate, collation, failure);
}

}  // namespace domino::kernel::text
