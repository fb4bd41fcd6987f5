// How long each operator has worked.
#pragma once

#include <chrono>
#include <utility>
#include <vector>

#include "ir/delta_plan.h"

namespace domino::dataflow {

class Timesheet {
  using Clock = std::chrono::steady_clock;

 public:
  /// The sink has the number after the operators'.
  explicit Timesheet(const delta::Plan& plan) : spent_(plan.operators.size() + 1) {}

  double secondsOf(delta::OperatorId id) const {
    return std::chrono::duration<double>(spent_.at(id)).count();
  }

  /// Its lifetime counts for an operator, less that of the scopes within it.
  class Scope {
   public:
    Scope(Timesheet& sheet, delta::OperatorId id)
        : sheet_(sheet), outer_(sheet.switchTo(&sheet.spent_[id])) {}
    Scope(const Scope&) = delete;
    ~Scope() { sheet_.switchTo(outer_); }

   private:
    Timesheet& sheet_;
    Clock::duration* const outer_;
  };

 private:
  Clock::duration* switchTo(Clock::duration* next) {
    const Clock::time_point before = std::exchange(since_, Clock::now());
    if (current_ != nullptr) *current_ += since_ - before;
    return std::exchange(current_, next);
  }

  std::vector<Clock::duration> spent_;
  Clock::duration* current_ = nullptr;
  Clock::time_point since_;
};

}  // namespace domino::dataflow
