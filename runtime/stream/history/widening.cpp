#include "runtime/stream/history/widening.h"

#include "ir/lower.h"
#include "runtime/catalog/plans.h"
#include "runtime/catalog/results.h"
#include "runtime/dataflow/history/inheritance.h"
#include "runtime/stream/history/earlier_state.h"
#include "runtime/stream/rebuild.h"
#include "runtime/stream/repair.h"

namespace domino::stream {
namespace {

/// A plan that came in a dump has the numbers that its tables and columns had in the other database.
delta::Plan renumbered(delta::Plan earlier, const delta::Plan& later) {
  std::set<kernel::Oid> tables;
  std::map<std::string, kernel::Oid> oids;
  std::map<std::pair<std::string, std::string>, int16_t> numbers;
  for (const delta::Operator& op : later.operators) {
    const auto* source = std::get_if<delta::Source>(&op.node);
    if (source == nullptr) continue;
    tables.insert(oids[source->name] = source->table);
    for (const ir::TableColumn& column : source->columns)
      numbers[{source->name, later.columns[column.id].name}] = column.number;
  }
  for (delta::Operator& op : earlier.operators) {
    auto* source = std::get_if<delta::Source>(&op.node);
    if (source == nullptr || tables.contains(source->table) || !oids.contains(source->name)) continue;
    source->table = oids.at(source->name);
    for (ir::TableColumn& column : source->columns)
      column.number = numbers[{source->name, earlier.columns[column.id].name}];
  }
  return earlier;
}

delta::Succession successionOf(const delta::Plan& earlier, const delta::Plan& later) try {
  return delta::successionOf(renumbered(earlier, later), later, delta::Change::Widening);
} catch (const ir::Unsupported& reason) {
  throw pg::Error(std::string("its history cannot follow the new types of its tables: ") + reason.what(),
                  "55000", "", "Its rows are kept. REFRESH STREAM ... DISCARD HISTORY computes it anew.");
}

feed::Layouts widenedLayouts(const delta::Plan& plan, const delta::Succession& succession,
                             const feed::Layouts& earlier) {
  feed::Layouts layouts;
  for (const auto& [source, old] : succession.sources) {
    feed::widenColumns((layouts[source] = earlier.at(old)).columns, plan,
                       std::get<delta::Source>(plan.operators[source].node));
  }
  return layouts;
}

}  // namespace

void settleBeforeWidening(Context& context) {
  if (survivingState(context)) context.resources.state.sync();
}

void widenGroups(Context& context, pg::Connection& connection, const delta::Plan& plan) {
  const catalog::StreamId id = context.entry.id();
  const delta::Succession succession = successionOf(context.plan(), plan);
  std::map<delta::OperatorId, std::pair<delta::OperatorId, dataflow::GroupTranslation>> translations;
  for (const delta::Succession::Groups& pair : succession.groups)
    translations.try_emplace(pair.earlier, pair.later,
                             dataflow::GroupTranslation({context.plan(), plan}, pair));
  step::Collector widened(context.resources.state, delta::recoveryOf(plan).mirrored, {});
  catalog::readGroups(
      *context.resources.target.acquire(), id,
      [&](size_t place, std::string_view key, std::string_view state) {
        const auto& [later, translation] = translations.at(context.compiled().recovery().mirrored.at(place));
        widened.groupChanged(
            later, translation.key(key),
            translation.summary(dataflow::GroupSummary::ofStored(translation.earlierLayout(), state))
                .stored());
      });
  catalog::forgetGroups(connection, id);
  step::writeNotes(connection, id, widened.changes());
  catalog::keepFormerPlan(connection, id);

  // A restore needs only these, and the groups.
  const delta::StateIds& before = context.compiled().stateIds();
  const delta::StateIds after = delta::inheritStateIds(plan, context.plan(), before);
  for (const auto& [source, progress] : context.record().progress) {
    catalog::setLayouts(
        connection, id, source,
        feed::formatLayouts(widenedLayouts(plan, succession, feed::parseLayouts(progress.layouts, before)),
                            after));
  }
}

std::unique_ptr<Runner> widenState(Context& context, const Caller& caller) {
  const delta::Plan& plan = context.plan();
  const bool hasShares = plan.keepsPurged && !plan.hasHistory;
  // A skipped row is known by its bytes, so it is looked for again among the present ones.
  if (hasShares && catalog::hasErrors(*context.resources.catalog.acquire(), context.entry.id()))
    return nullptr;
  EarlierState earlier(context.resources,
                       catalog::readFormerPlan(*context.resources.catalog.acquire(), context.record()));
  const std::optional<Checkpoint>& checkpoint = earlier.checkpoint();
  if (!checkpoint || !isContinued(*checkpoint, context.inputs, context.record().position())) return nullptr;

  const delta::Succession succession = successionOf(earlier.compiled().plan(), plan);
  auto runner = std::make_unique<Runner>(context, uniqueNumber());
  Pipeline& pipeline = runner->pipeline();
  dataflow::Dataflow& heir = pipeline.dataflow();
  const bool comparesTable = showsAllGroups(context);
  pipeline.output().discard(!comparesTable);
  if (checkpoint->clock) heir.moveClock(*checkpoint->clock);
  heir.seed();
  dataflow::Inheritance inheritance({earlier.compiled().plan(), plan}, succession, heir, nullptr);
  inheritance.takeLedgers(earlier.dataflow());
  if (hasShares) inheritance.takeShares(earlier.dataflow());
  restoreGroups(context, heir);
  pipeline.flush();
  pipeline.output().discard(false);
  for (feed::Input& input : context.inputs.all()) {
    const Checkpoint::Source& stored = checkpoint->sources.at(input.feed.source());
    const feed::Layouts layouts = feed::parseLayouts(stored.layouts, earlier.compiled().stateIds());
    pipeline.begin(input, {widenedLayouts(plan, succession, layouts), stored.position});
  }

  // The server has the groups and the skipped rows already.
  step::Changes& changes = pipeline.output().changes();
  changes.errors.clear();
  changes.groups.clear();
  if (comparesTable) runner->writer().subtractTable(changes.rows);
  pipeline.checkpointAhead();
  runner->commitAs({catalog::State::Running}, caller);
  return runner;
}

bool showsAllGroups(Context& context) {
  return !context.compiled().recovery().appendsRows && !context.entry.wasPurged();
}

}  // namespace domino::stream
