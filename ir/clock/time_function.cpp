#include "ir/clock/time_function.h"

#include "ir/build.h"
#include "ir/clock/terms.h"
#include "ir/function_table.h"
#include "ir/sql.h"
#include "ir/walk.h"
#include "kernel/row.h"
#include "kernel/text/printer.h"
#include "kernel/wire.h"

namespace domino::ir {
namespace {

namespace oid = kernel::oid;
namespace time = kernel::time;
using kernel::Datum;
using Value = std::optional<Datum>;

/// The last four days of a month may all fall on one day of another.
constexpr int64_t kMonthSlack = 4 * time::kDay;
/// Adding months and days to a timestamptz looks up that many offsets.
constexpr int64_t kOffsetsOfCall = 4;

Datum datumOf(const Type& type, int64_t value) {
  return type.rep() == kernel::Rep::Int32 ? Datum{.int32 = static_cast<int32_t>(value)}
                                          : Datum{.int64 = value};
}

/// By how much a zone's changes can make the call fall back.
int64_t zoneSlackOf(const Expression& expression, size_t argument, const kernel::Settings& settings) {
  const Call& call = std::get<Call>(expression.node);
  const bool hasZone =
      call.arguments[argument]->type.base == oid::Timestamptz || expression.type.base == oid::Timestamptz;
  if (!hasZone || unitOf(call) == time::Unit::Epoch || call.name == "timestamptz_mi" ||
      call.name == "date_bin")
    return 0;
  std::optional<time::Zone> zone;
  if (call.name == "timezone" || call.arguments.size() == 3) {
    const Expression& name = *call.arguments[call.name == "timezone" ? 0 : 2];
    if (const auto* constant = std::get_if<Constant>(&name.node))
      zone = time::Zone::named(constant->text, settings);
  } else {
    zone = time::Zone::ofSession(settings);
  }
  return kOffsetsOfCall * (zone ? zone->largestShift() : time::kDay);
}

}  // namespace

class TimeFunction::Node {
 public:
  struct Request {
    int64_t argument;
    Bound bound;
    std::string_view key;
    kernel::Context& context;
  };

  Node(ExprPtr expression, kernel::Environment& environment)
      : expression_(std::move(expression)),
        settings_(environment.settings()),
        call_(std::get_if<Call>(&expression_->node)),
        isFixed_(!varies(*expression_) && usedColumns(*expression_).empty()) {
    for (const ExprPtr& child : children(*expression_)) operands_.emplace_back(child, environment);
    if (!call_) return;
    function_ = findFunction(*expression_, settings_);
    if (function_) site_ = makeSite(*function_, *expression_, environment);
    const std::optional<size_t> rising = risingArgument(*call_);
    if (!rising) return;
    const Oid type = call_->arguments[*rising]->type.base;
    if (type != oid::Timestamp && type != oid::Timestamptz) return;
    moment_ = rising;
    zoneSlack_ = zoneSlackOf(*expression_, *rising, settings_);
  }

  kernel::Rep rep() const { return expression_->type.rep(); }

  Value evaluate(const Request& request) {
    if (const auto* constant = std::get_if<Constant>(&expression_->node))
      return constant->wire ? Value(kernel::fromWire(rep(), *constant->wire)) : std::nullopt;
    if (std::holds_alternative<ColumnRef>(expression_->node)) {
      const char* cursor = request.key.data();
      Datum key;
      return kernel::readValue(cursor, rep(), key) ? Value(key) : std::nullopt;
    }
    if (!call_) return operands_.front().evaluate(request);
    if (operands_.empty() && !isFixed_) return datumOf(expression_->type, request.argument);

    std::vector<Datum> values(operands_.size());
    const auto nulls = std::make_unique<bool[]>(operands_.size());
    for (size_t i = 0; i < operands_.size(); ++i) {
      const Value value = operands_[i].evaluate(request);
      if (!value && call_->strict) return std::nullopt;
      nulls[i] = !value;
      values[i] = value.value_or(Datum{});
    }
    if (moment_ && request.bound != Bound::Exact && time::infinitySign(values[*moment_].int64) == 0)
      values[*moment_].int64 += request.bound == Bound::Lowest ? -slack(values) : slack(values);
    if (!function_) return askServer(values);
    Datum result;
    const kernel::Status status =
        function_->kernel(request.context, site_, values.data(), nulls.get(), result);
    if (status == kernel::Status::Error) throw Failure(request.context.error);
    return status == kernel::Status::Ok ? Value(result) : std::nullopt;
  }

 private:
  /// The call gives no less for any later moment than for one that is this much earlier.
  int64_t slack(const std::vector<Datum>& values) const {
    if (!call_->name.ends_with("_interval")) return zoneSlack_;
    const kernel::Interval step = values[1].interval;
    return (step.months != 0 ? kMonthSlack : 0) + (step.months != 0 || step.days != 0 ? zoneSlack_ : 0);
  }

  Value askServer(const std::vector<Datum>& values) {
    Call call = *call_;
    for (size_t i = 0; i < operands_.size(); ++i) {
      if (!operands_[i].isFixed_) call.arguments[i] = makeConstant(call.arguments[i]->type, values[i]);
    }
    const std::string sql = toSql({expression_->type, std::move(call)}, {});
    if (sql != question_) {
      answer_ = settings_.compute(sql);
      question_ = sql;
    }
    return answer_ ? Value(kernel::fromWire(rep(), *answer_)) : std::nullopt;
  }

  ExprPtr expression_;
  const kernel::Settings& settings_;
  const Call* call_;
  bool isFixed_;
  std::vector<Node> operands_;
  const Function* function_ = nullptr;
  kernel::Site site_;
  std::optional<size_t> moment_;  ///< The operand with which it rises, if that is a timestamp.
  int64_t zoneSlack_ = 0;
  /// The last that went to the server.
  std::string question_;
  std::optional<std::string> answer_;
};

TimeFunction::TimeFunction(const ExprPtr& expression, kernel::Environment& environment)
    : root_(std::make_unique<Node>(expression, environment)) {}

TimeFunction::TimeFunction(TimeFunction&&) noexcept = default;
TimeFunction::~TimeFunction() = default;

bool TimeFunction::hasKernels(const Expression& expression, const kernel::Settings& settings) {
  return !contains(expression, [&](const Expression& part) {
    if (std::holds_alternative<Constant>(part.node) || std::holds_alternative<Relabel>(part.node))
      return false;
    const auto* call = std::get_if<Call>(&part.node);
    return !call || (call->arguments.empty() ? !varies(part) : !findFunction(part, settings));
  });
}

std::string TimeFunction::at(int64_t argument, Bound bound, std::string_view key) {
  context_.arena.reset();
  const Value value = root_->evaluate({argument, bound, key, context_});
  std::string row;
  value ? kernel::appendValue(row, root_->rep(), *value) : kernel::appendNull(row);
  return row;
}

ExprPtr makeConstant(const Type& type, Datum value) {
  Constant constant{.wire = ""};
  kernel::appendWire(*constant.wire, type.rep(), value);
  // Under the default settings a value is printed in a form that reads the same under any.
  kernel::text::Printer::of(type, {}).value().append(constant.text, value);
  return makeExpression(type, std::move(constant));
}

ExprPtr makeConstant(const Type& type, int64_t value) {
  return makeConstant(type, datumOf(type, value));
}

}  // namespace domino::ir
