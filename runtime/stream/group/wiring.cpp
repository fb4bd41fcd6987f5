#include "runtime/stream/group/wiring.h"

#include <algorithm>

#include "ir/print.h"
#include "ir/stored_xml.h"
#include "runtime/catalog/membership.h"
#include "runtime/catalog/streams.h"

namespace domino::stream {
namespace {

using delta::OperatorId;

std::vector<size_t> placesOf(Context& reader, const delta::Source& source, Context& read) {
  const auto refusal = [&](const char* reason) {
    return UnfitReader(reader.record(), read.record(), reason);
  };
  const delta::Plan& plan = reader.compiled().wholePlan();
  if (plan.hasHistory || plan.keepsPurged) throw refusal("it has history");
  if (delta::dependsOnTransactions(plan)) throw refusal("it numbers rows in no order");
  if (ir::readsStoredXml(plan)) throw refusal("it uses the text of xml values");
  const std::map<int16_t, std::string> names =
      catalog::plainColumnsOf(*reader.resources.target.acquire(), source.table);
  if (names.empty()) throw refusal("that is partitioned");
  const delta::Plan& written = read.compiled().wholePlan();
  std::vector<size_t> places;
  for (const ir::TableColumn& column : source.columns) {
    // A draft's columns will be matched by name.
    const auto found = names.find(column.number);
    const size_t place =
        read.record().replaces && found != names.end()
            ? std::ranges::find(written.sink.names, found->second) - written.sink.names.begin()
            : std::distance(names.begin(), found);
    if (place >= written.sink.columns.size() ||
        written.columns[written.sink.columns[place]].type.rep() != plan.columns[column.id].type.rep())
      throw refusal("it uses a column that is not of that stream's query");
    places.push_back(place);
  }
  return places;
}

/// A draft stands for the stream that it replaces.
kernel::Oid tableOf(Context& member) {
  if (!member.record().replaces) return member.record().table;
  const auto replaced = catalog::findStream(*member.resources.catalog.acquire(), *member.record().replaces);
  return replaced ? replaced->table : 0;
}

void findReaders(Wiring& wiring, const std::vector<Context*>& members) {
  std::map<kernel::Oid, Context*> byTable;
  for (Context* member : members) byTable[tableOf(*member)] = member;
  for (Context* reader : members) {
    const delta::Plan& plan = reader->compiled().wholePlan();
    for (OperatorId id = 0; id < plan.operators.size(); ++id) {
      const auto* source = std::get_if<delta::Source>(&plan.operators[id].node);
      if (source == nullptr || !byTable.contains(source->table)) continue;
      Context& read = *byTable.at(source->table);
      wiring.links[read.entry.id()].push_back({reader->entry.id(), id, placesOf(*reader, *source, read)});
    }
  }
}

void appendAfterReaders(Wiring& wiring, StreamId id) {
  if (std::ranges::count(wiring.order, id) > 0) return;
  for (const Wiring::Link& link : wiring.links[id]) appendAfterReaders(wiring, link.reader);
  wiring.order.push_back(id);
}

void findParts(Wiring& wiring, const std::vector<Context*>& members) {
  std::vector<const delta::Plan*> plans;
  std::vector<std::string> names;
  for (Context* member : members) {
    // A skipped row is noted for one stream, and a part has only the WAL to read.
    const bool mayShare = !member->record().skipErrors && wiring.relayedOf(member->entry.id()).empty();
    plans.push_back(mayShare ? &member->compiled().wholePlan() : nullptr);
    names.push_back(member->record().name);
  }
  const std::vector<delta::SharedPart> parts = delta::findSharedParts(plans);
  for (const delta::SharedPart& found : parts) {
    const std::string plan = ir::toJson(found.plan);
    Wiring::Part& part = wiring.parts[catalog::digestOfPlan(plan)];
    part.plan = plan;
    for (const delta::SharedPart::Use& use : found.uses)
      part.links.push_back({members[use.member]->entry.id(), use.root, use.places});
  }
  for (size_t i = 0; i < members.size(); ++i)
    wiring.notes[members[i]->entry.id()] = delta::describeSharing(parts, i, names);
}

void addSources(std::set<OperatorId>& sources, const std::vector<Wiring::Link>& links, StreamId reader) {
  for (const Wiring::Link& link : links) {
    if (link.reader == reader) sources.insert(link.source);
  }
}

}  // namespace

std::set<OperatorId> Wiring::rootsOf(StreamId id) const {
  std::set<OperatorId> roots;
  for (const auto& [digest, part] : parts) addSources(roots, part.links, id);
  return roots;
}

std::set<OperatorId> Wiring::relayedOf(StreamId id) const {
  std::set<OperatorId> sources;
  for (const auto& [read, own] : links) addSources(sources, own, id);
  return sources;
}

Wiring wire(const std::vector<Context*>& members) {
  Wiring wiring;
  findReaders(wiring, members);
  for (Context* member : members) appendAfterReaders(wiring, member->entry.id());
  std::ranges::reverse(wiring.order);
  findParts(wiring, members);
  return wiring;
}

}  // namespace domino::stream
