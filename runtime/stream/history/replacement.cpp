#include "runtime/stream/history/replacement.h"

#include <fmt/core.h>

#include "ir/lower.h"
#include "ir/print.h"
#include "ir/stored_xml.h"
#include "runtime/catalog/clocks.h"
#include "runtime/catalog/drafts.h"
#include "runtime/catalog/results.h"
#include "runtime/dataflow/history/inheritance.h"
#include "runtime/server/errors.h"
#include "runtime/server/service_connection.h"
#include "runtime/step/replacing.h"
#include "runtime/stream/group/admission.h"
#include "runtime/stream/history/earlier_state.h"
#include "runtime/stream/history/purges.h"

namespace domino::stream {
namespace {

using catalog::State;

pg::Error cannotKeep(const catalog::StreamRecord& old, const std::string& reason,
                     const std::string& wayOut = "") {
  return {fmt::format("stream {} has history, which cannot be kept: {}", old.name, reason), "55000", "",
          wayOut + "CREATE OR REPLACE STREAM ... DISCARD HISTORY computes it from the present rows alone."};
}

class Replacer {
 public:
  Replacer(Context& context, const Replacement& replacement)
      : context_(context), replacement_(replacement), oldId_(context.record().replaces.value_or(0)) {}

  void run() {
    readOld();
    if (old_.record.state == State::Paused && old_.record.generation == 0)
      return switchWhenFree([] { return nullptr; });
    if (const std::shared_ptr<Group> group = replacement_.findGroup()) {
      group_ = group->name();
      admission_.emplace(group, context_).computeParts();
    }
    TableScan scan(context_, replacement_.caller);
    if (!keepsHistory()) {
      computed_ = compute(context_, scan, context_.plan().withData);
    } else if (context_.compiled().recovery().method == delta::Recovery::Method::Refold) {
      computeWithPurged(scan);
    } else {
      computed_ = compute(context_, scan, /*withData=*/true);
      inherits_ = true;
    }
    switchWhenFree([this] { return inherits_ ? inherit() : catchUp(); });
  }

 private:
  void readOld() {
    std::optional<catalog::StoredStream> stored =
        catalog::readStream(*context_.resources.catalog.acquire(), oldId_);
    if (!stored) throw server::StreamDropped();
    old_ = std::move(*stored);
    if (!replacement_.caller.discardsHistory) succession_ = planSuccession(old_, context_.plan());
  }
  bool keepsHistory() const { return succession_.has_value(); }

  void computeWithPurged(TableScan& scan) {
    state::NetBuffer purged(context_.resources.state);
    {
      const std::shared_ptr<void> hold = replacement_.holdOld(/*settles=*/true);
      readOld();
      catalog::readGroups(
          *context_.resources.target.acquire(), oldId_,
          [&](size_t place, std::string_view key, std::string_view state) {
            purged.add({static_cast<int64_t>(place) + 1, kernel::Bytes::of(key), kernel::Bytes::of(state)});
          });
      context_.inputs.pin(old_.record.position());
    }
    const delta::Plan earlier = ir::planFromJson(old_.plan);
    const std::vector<delta::OperatorId> mirrored = delta::recoveryOf(earlier).mirrored;
    Refolding result = refold(context_, scan, old_.record.position(), [&](dataflow::Dataflow& heir) {
      dataflow::Inheritance inheritance({earlier, context_.plan()}, succession_.value(), heir, nullptr);
      purged.drain([&](dataflow::Records groups) {
        for (const kernel::Record& group : groups)
          inheritance.takeGroup(mirrored.at(group.weight - 1), group.key.view(), group.row.view());
      });
    });
    if (result.missedPurge) throw TryAgain(kHoldStill);
    computed_ = std::move(result.runner);
  }

  /// The table never steps back.
  Runner* catchUp() {
    if (!ir::readsStoredXml(context_.plan())) computed_->applyToPresent();
    return computed_.get();
  }

  /// The old stream has settled. The heir starts where that stands, with only what it inherits.
  Runner* inherit() try {
    readOld();
    EarlierState earlier(context_.resources, old_);
    if (!earlier.checkpoint()) throw TryAgain("the state of the stream that it replaces");
    const Position position = earlier.checkpoint()->position();
    Pipeline& present = computed_->pipeline();
    context_.awaitPresent();
    present.apply(position);
    present.flush();
    if (present.position() != position) throw TryAgain("the stream that it replaces to catch up");

    heir_ = std::make_unique<Runner>(context_, uniqueNumber());
    Pipeline& pipeline = heir_->pipeline();
    dataflow::Dataflow& heir = pipeline.dataflow();
    heir.moveClock(
        std::max(old_.record.clock.value_or(0), catalog::serverTime(*context_.resources.catalog.acquire())));
    heir.seed();
    const delta::Plan& plan = earlier.compiled().plan();
    dataflow::Inheritance inheritance({plan, context_.plan()}, succession_.value(), heir,
                                      &present.dataflow());
    inheritance.takeLedgers(earlier.dataflow());
    loadGroups(context_, oldId_, heir, [&](size_t place, std::string_view key, std::string_view state) {
      inheritance.takeGroup(earlier.compiled().recovery().mirrored.at(place), key, state);
    });
    pipeline.flush();
    if (succession_->rows) {
      state::NetBuffer table(context_.resources.state);
      const auto connection = context_.resources.target.acquire();
      sink::Sink(*connection, oldId_, plan).readPresent(*connection, table);
      inheritance.takeRows(table, present.output().changes().rows, pipeline.output().changes().rows);
    }
    for (feed::Input& input : context_.inputs.all()) {
      const feed::Cursor& cursor = present.cursors().at(input.feed.source());
      pipeline.begin(input, {cursor.intake().layouts(), cursor.position()});
    }
    return heir_.get();
  } catch (const ir::Unsupported& reason) {
    throw cannotKeep(old_.record, reason.what());
  }

  /// `finish` gives the runner with the new result, if there is any to be.
  void switchWhenFree(const std::function<Runner*()>& finish) {
    for (int attempt = 0;; ++attempt) {
      // The old stream is held only when the locks seem free, and little is left to do.
      if (computed_) catchUp();
      if (locked([](pg::Connection&, pg::Transaction&) {})) {
        const std::shared_ptr<void> hold = replacement_.holdOld(inherits_);
        Runner* runner = finish();
        if (runner != nullptr) runner->pipeline().checkpointAhead();
        if (commitSwitch(runner)) return;
      }
      context_.activity.showWait("a lock on the table of stream " + old_.record.name);
      context_.activity.backOff(attempt);
    }
  }

  /// Gives false if it cannot have the locks now.
  bool locked(const std::function<void(pg::Connection&, pg::Transaction&)>& work) {
    const auto connection = context_.resources.target.acquire();
    pg::Transaction transaction(*connection, server::kBeginBriefly);
    try {
      catalog::lockForSwitch(*connection, context_.entry.id());
    } catch (const pg::Error& error) {
      if (!server::isLockWait(error)) throw;
      return false;
    }
    work(*connection, transaction);
    return true;
  }

  /// Gives false if it cannot have the locks now.
  bool commitSwitch(Runner* runner) {
    const bool keepsErrors =
        inherits_ && context_.compiled().recovery().method == delta::Recovery::Method::Restore;
    const State state = stateAfter(*context_.resources.catalog.acquire(), runner);
    const auto commit = [&](const std::function<step::Step*()>& seal, const Admission::Writing& writeRest) {
      return locked([&](pg::Connection& connection, pg::Transaction& transaction) {
        if (stateAfter(connection, runner) != state)
          throw TryAgain("the stream that it replaces to hold still");
        // The switch may revise the members that read the table.
        if (writeRest) writeRest(connection);
        switchTo(connection, seal(), keepsErrors);
        transaction.commit();
      });
    };
    if (runner == nullptr) return commit([] { return nullptr; }, {});
    const catalog::Advance::Outcome outcome{.state = state, .replacesAll = true, .keepsErrors = keepsErrors};
    if (!admission_) {
      std::optional<step::Step> step;
      return commit([&] { return &step.emplace(runner->pipeline().seal({outcome})); }, {});
    }
    runner->endAs(outcome, {});
    admission_->admitDraft(*runner, [&](step::Step& step, const Admission::Writing& writeRest) {
      if (!commit([&] { return &step; }, writeRest))
        throw TryAgain("a lock on the table of stream " + old_.record.name);
    });
    return true;
  }

  State stateAfter(pg::Connection& connection, const Runner* runner) const {
    const std::optional<catalog::StoredStream> old = catalog::readStream(connection, oldId_);
    if (runner == nullptr && old && old->record.generation != 0)
      throw TryAgain("the stream that it replaces, which has started");
    if (old && old->record.group != group_)
      throw TryAgain("the stream that it replaces, which has changed its group");
    return old && old->record.state == State::Paused ? State::Paused : State::Running;
  }

  void switchTo(pg::Connection& connection, step::Step* step, bool keepsErrors) {
    context_.activity.watch("the server to write its table", /*mayYield=*/false,
                            [&](server::SlowQueries::Query& query) {
                              query.backend = connection.backendPid();
                              takeTable(connection, step, keepsErrors);
                            });
  }

  void takeTable(pg::Connection& connection, step::Step* step, bool keepsErrors) {
    const catalog::StreamId id = context_.entry.id();
    const kernel::Oid table = old_.record.table;
    sink::uninstall(connection, oldId_);
    const std::set<std::string> newColumns = catalog::newColumnsOf(connection, id);
    const bool lacksKey = catalog::switchToDraft(connection, id, keepsErrors);
    if (step) {
      // The old rows may break the new key, so they are found without it.
      delta::Plan plan = context_.plan();
      plan.sink.declaredKey &= !lacksKey;
      plan.sink.appendOnly |= lacksKey;
      sink::installSink(connection, id, table, plan);
      catalog::openSink(connection, id);
      step::replaceRows(connection, id, plan, newColumns, *step);
    } else {
      catalog::pauseStream(connection, id);
    }
    if (lacksKey) catalog::addDeclaredKey(connection, id);
    if (lacksKey || !step) sink::installSink(connection, id, table, context_.plan());
    catalog::openSink(connection, id);
    sink::installServerFunctions(connection, id, table, context_.plan());
  }

  Context& context_;
  const Replacement& replacement_;
  const catalog::StreamId oldId_;
  catalog::StoredStream old_;
  std::optional<delta::Succession> succession_;
  bool inherits_ = false;
  std::string group_;
  std::optional<Admission> admission_;
  std::unique_ptr<Runner> computed_;  ///< From the present rows.
  std::unique_ptr<Runner> heir_;
};

}  // namespace

std::optional<delta::Succession> planSuccession(const catalog::StoredStream& old, const delta::Plan& plan) {
  const catalog::StreamRecord& record = old.record;
  if (!record.hasHistory || record.generation == 0) return std::nullopt;
  if (record.state != State::Running || old.plan.empty())
    throw cannotKeep(record, fmt::format("it is {}", catalog::nameOf(record.state)),
                     "RESUME it first. Or else, ");
  try {
    return delta::successionOf(ir::planFromJson(old.plan), plan, delta::Change::Query);
  } catch (const ir::Unsupported& reason) {
    throw cannotKeep(record, reason.what());
  }
}

void replaceStream(Context& context, const Replacement& replacement) {
  againIfDiverged([&] { Replacer(context, replacement).run(); });
}

}  // namespace domino::stream
