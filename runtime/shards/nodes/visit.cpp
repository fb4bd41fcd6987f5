#include "runtime/shards/nodes/visit.h"

#include <absl/cleanup/cleanup.h>
#include <fmt/core.h>
#include <pthread.h>

#include <future>

#include "runtime/catalog/setup/server.h"
#include "runtime/catalog/slots.h"
#include "runtime/decoder/history.h"
#include "runtime/server/silence_watch.h"
#include "runtime/system/logging.h"
#include "runtime/system/periodic.h"
#include "runtime/system/retry.h"
#include "runtime/system/unique_number.h"

namespace domino::shards {

using namespace std::chrono_literals;

Node::Visit::Visit(Node& node, Site site)
    : node_(node),
      site_(std::move(site)),
      sockets_(node.sockets_),
      connection_(site_.connect(sockets_)),
      options_(node.setting_.decoder) {
  options_.endpoint = {site_.conninfo(), sockets_};
  options_.slot = site_.slot();
}

Node::Order Node::Visit::order() const {
  const std::lock_guard lock(node_.mutex_);
  return node_.address_.readers.empty() ? Order{} : node_.order_;
}

void Node::Visit::run(const std::stop_token& stop) {
  pg::Connection probe = site_.connect(sockets_);
  server::SilenceWatch watch(sockets_);
  const Periodic prober(1s, [&] {
    absl::Cleanup giveUp = [&] { sockets_->cutAll(); };
    probe.executeWithin(pg::kLongestSilence, "SELECT");
    watch.look(probe);
    std::move(giveUp).Cancel();
  });
  const absl::Cleanup hangUp = [&] { sockets_->cutAll(); };
  if (connection_.execute("SELECT pg_is_in_recovery()").boolean(0, 0))
    throw pg::Error("it is a standby", "25006");
  catalog::checkServer(connection_);
  openSpool();

  decoder::Decoder decoder(options_, *spool_, node_);
  std::packaged_task<void(std::stop_token)> decoding([&](const std::stop_token& own) {
    pthread_setname_np(pthread_self(), "node decoder");
    const absl::Cleanup tell = [&] { node_.alarm_.ring(); };
    decoder.run(own);
  });
  std::future<void> end = decoding.get_future();
  const std::jthread thread(std::move(decoding));
  serve(stop, decoder, [&] {
    if (end.wait_for(0s) == std::future_status::ready) end.get();
  });
}

void Node::Visit::openSpool() {
  const bool hadPublications = site_.arrangement().prepare(connection_, options_);
  // A copy of the slot would not read prepared transactions as the slot does.
  if (options_.readsPrepared) options_.bulkThreshold = 0;
  pg::Connection replication = options_.endpoint.connect({.replication = true});
  const pg::Result system = replication.execute("IDENTIFY_SYSTEM");
  const catalog::NodeRecord present{.systemId = system.text(0, 0),
                                    .timeline = static_cast<int>(system.integer(0, 1)),
                                    .position = pg::parseLsn(system.view(0, 2))};
  std::optional<std::string> gap = findGap(replication, present);
  if (!gap && !hadPublications) gap = "its publications were dropped";
  std::unique_lock lock(node_.mutex_);
  const std::optional<Site> former = std::exchange(node_.former_, std::nullopt);
  lock.unlock();
  if (gap) {
    if (former) clearFormerSite(*former);
    if (!gap->empty())
      logging::warning(
          fmt::format("there is a gap in the changes from node {}: {}", node_.status().name, *gap));
    beginEpoch(replication);
  }
  catalog::setNodeHistory(*node_.setting_.catalog.acquire(), node_.id_, present.systemId, present.timeline);
  lock.lock();
  node_.record_.systemId = present.systemId;
  node_.record_.timeline = present.timeline;
  node_.news_.spool = spool_;
}

// It may be this server under another name, so the publications are made again.
void Node::Visit::clearFormerSite(const Site& former) {
  try {
    pg::Connection node = former.connect(sockets_);
    former.clear(node, node_.survey_);
  } catch (const pg::Error& error) {
    logging::warning(
        fmt::format("the former server of node {} may still have slot {}, which keeps its WAL: {}",
                    node_.status().name, former.slot(), error.what()));
  }
  node_.survey_.identities.clear();
  site_.arrangement().prepare(connection_, options_);
}

std::optional<std::string> Node::Visit::findGap(pg::Connection& replication,
                                                const catalog::NodeRecord& present) {
  std::unique_lock lock(node_.mutex_);
  const catalog::NodeRecord known = node_.record_;
  spool_ = node_.spool_;
  lock.unlock();
  if (known.epoch == 0) return "";
  const std::optional<Lsn> confirmed = catalog::claimSlot(connection_, site_.slot());
  if (known.systemId != present.systemId || !confirmed)
    return fmt::format("replication slot {} was dropped or invalidated", site_.slot());
  if (*confirmed > known.resumesAt()) return "its slot has passed changes that no stream has";
  const bool isSameTimeline = known.timeline == present.timeline;
  const std::optional<Lsn> shared =
      isSameTimeline ? present.position : decoder::forkPoint(replication, known.timeline, present.timeline);
  if (!shared || std::max(known.position, spool_->end()) > *shared ||
      (isSameTimeline && !options_.readsPrepared &&
       !decoder::slotRepeatsLog(connection_, options_, *confirmed, *spool_)))
    return "its history has forked from the one that the service had read";
  if (spool_->end() < *confirmed) spool_->reset(*confirmed);
  return std::nullopt;
}

// The epoch ends before the slot does, so that no crash in between can hide the gap.
void Node::Visit::beginEpoch(pg::Connection& replication) {
  {
    const std::lock_guard lock(node_.mutex_);
    node_.record_.epoch = 0;
    node_.news_ = {};
  }
  catalog::endNodeEpoch(*node_.setting_.catalog.acquire(), node_.id_);
  catalog::dropSlot(connection_, site_.slot());
  if (const Order given = order(); given.demand)
    site_.arrangement().align(connection_, *given.demand, node_.survey_);
  const catalog::ExportedSlot slot =
      catalog::createExportedSlot(connection_, replication, site_.slot(), options_.readsPrepared);
  pg::Transaction transaction(
      connection_,
      "BEGIN ISOLATION LEVEL REPEATABLE READ; SET TRANSACTION SNAPSHOT " + pg::quoteLiteral(slot.snapshot));
  Start start{uniqueNumber(), slot.position, site_.arrangement().readPlacements(connection_)};
  transaction.commit();

  std::filesystem::remove_all(node_.setting_.directory);
  spool_ = std::make_shared<tlog::Log>(node_.directoryOf(start.epoch));
  spool_->reset(slot.position);
  const std::lock_guard lock(node_.mutex_);
  node_.spool_ = spool_;
  node_.record_ = {.epoch = start.epoch, .position = slot.position};
  node_.released_ = 0;
  node_.news_.start = std::move(start);
}

void Node::Visit::serve(const std::stop_token& stop, const decoder::Decoder& decoder,
                        const std::function<void()>& check) {
  const decoder::Counters earlier = node_.status().counters;
  std::optional<Round> marked;
  Round surveyed = 0;
  std::optional<Survey> told;
  auto due = std::chrono::steady_clock::now();
  do {
    check();
    const Order given = order();
    if (!given.demand) return;
    const bool isAsked = given.surveyed > surveyed;
    std::optional<int64_t> retained;
    if (isAsked || std::chrono::steady_clock::now() >= due) {
      site_.arrangement().align(connection_, *given.demand, node_.survey_);
      retained = catalog::retainedWal(connection_, site_.slot());
      surveyed = given.round;
      due = std::chrono::steady_clock::now() + 1s;
    }
    const bool tells = isAsked || told != node_.survey_;
    std::optional<Marker> marker;
    if (tells || marked != given.round) marker = {given.round, catalog::emitMarker(connection_)};
    marked = given.round;
    {
      const std::lock_guard lock(node_.mutex_);
      if (node_.record_.epoch == 0) throw TryAgain("its spool to begin anew");
      if (marker) node_.news_.markers.push_back(*marker);
      if (tells) node_.news_.survey = {told.emplace(node_.survey_), *marker};
      decoder::Counters& counters = node_.status_.counters = decoder.counters();
      counters.rows += earlier.rows;
      counters.transactions += earlier.transactions;
      node_.status_.rights = node_.survey_.rights;
      node_.status_.retainedBytes = retained.value_or(node_.status_.retainedBytes);
    }
    node_.noteError(std::nullopt, given.round);
  } while (node_.alarm_.wait(stop, 250ms));
}

}  // namespace domino::shards
