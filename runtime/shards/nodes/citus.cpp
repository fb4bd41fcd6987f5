// The shards of Citus, read by plain pgoutput, together with the catalogs that say who owns and decides what.
#include <fmt/format.h>

#include <algorithm>

#include "ir/catalog.h"
#include "runtime/shards/nodes/arrangement.h"
#include "runtime/system/retry.h"

namespace domino::embedded {
extern const std::string_view citusNodeSql;
}  // namespace domino::embedded

namespace domino::shards {
namespace {

using catalog::RemoteLeaf;
using Root = catalog::Needs::Root;

constexpr const char* kChanges = "domino_shard_changes";
constexpr const char* kInserts = "domino_shard_inserts";

std::vector<const char*> publicationsOf(const Root& root) {
  return root.retracts ? std::vector{kInserts, kChanges} : std::vector{kInserts};
}

class Citus : public Arrangement {
 public:
  explicit Citus(bool isCoordinator) : isCoordinator_(isCoordinator) {}

  std::string sessionSql() const override {
    return "SET citus.enable_ddl_propagation = off; SET citus.override_table_visibility = off;"
           " SET domino.following = on;"
           " SELECT set_config('citus.show_shards_for_app_name_prefixes', '*', false)";
  }

  bool prepare(pg::Connection& node, decoder::Options& options) const override {
    if (!node.execute("SELECT current_setting('is_superuser') = 'on'").boolean(0, 0))
      throw pg::Error("only a superuser can publish Citus's catalogs, so the service's role must be one",
                      "42501");
    options.publications = {kChanges, kInserts};
    options.readsPrepared = options.notesNames = true;
    if (isCoordinator_) {
      std::ranges::copy(catalog::kPublications, std::back_inserter(options.publications));
      options.eventsTable = catalog::eventsTable(node);
      options.splicedTable = catalog::kCutEvents;
    }
    pg::Transaction transaction(node);
    node.execute(std::string(embedded::citusNodeSql));
    const bool wereThere = makePublications(node, kChanges, kInserts);
    if (!wereThere) {
      node.execute(
          fmt::format("ALTER PUBLICATION {} ADD TABLE pg_dist_placement, pg_dist_shard;"
                      " ALTER PUBLICATION {} ADD TABLE pg_dist_transaction",
                      kChanges, kInserts));
    }
    transaction.commit();
    return wereThere;
  }

  Placements readPlacements(pg::Connection& node) const override {
    const pg::Result tables = node.execute(
        "SELECT 'pg_dist_transaction'::regclass::oid, 'pg_dist_placement'::regclass::oid, "
        "'pg_dist_shard'::regclass::oid");
    const auto oid = [&](int column) { return static_cast<Oid>(tables.integer(0, column)); };
    Placements placements{oid(0), oid(1), oid(2)};
    const pg::Result rows = node.execute(
        "SELECT placementid, shardid, groupid, logicalrelid::oid"
        " FROM pg_dist_placement JOIN pg_dist_shard USING (shardid)");
    for (int row = 0; row < rows.rows(); ++row) {
      placements.all[rows.integer(row, 0)] = {rows.integer(row, 1), rows.integer(row, 2)};
      if (isCoordinator_)
        placements.leafOfShard[rows.integer(row, 1)] = static_cast<Oid>(rows.integer(row, 3));
    }
    return placements;
  }

  void align(pg::Connection& node, const Demand& demand, Survey& survey) const override {
    follow(node, demand);
    // A transaction in flight across the change would be decoded in part, so writers are locked out.
    const pg::Result commands = node.prepared(R"(
        SELECT format('ALTER PUBLICATION %1$I ADD TABLE %2$s; LOCK %2$s IN SHARE ROW EXCLUSIVE MODE;'
                      'UPDATE domino_shards.followed SET lapses = lapses + %3$s WHERE (shell::oid, publication) = (%4$s, %1$L)',
                      publication, shard, is_placed::integer, shell::oid) FROM domino_shards.missing
        UNION ALL
        SELECT format('ALTER PUBLICATION %I DROP TABLE %s', pubname, prrelid::regclass)
        FROM pg_publication_rel JOIN pg_publication p ON p.oid = prpubid JOIN pg_class c ON c.oid = prrelid
          JOIN pg_dist_shard ON shardid = substring(relname FROM '_([0-9]{1,18})$')::bigint
        WHERE pubname IN ($1, $2) AND (logicalrelid, pubname) NOT IN (SELECT shell, publication FROM domino_shards.followed))",
                                              {kChanges, kInserts});
    for (int row = 0; row < commands.rows(); ++row) tryBriefly(node, commands.text(row, 0));

    survey.facts.clear();
    survey.types.clear();
    for (const Root& root : demand.needs.roots) {
      if (!root.isCitus) continue;
      for (const char* publication : publicationsOf(root))
        survey.facts[root.oid].lasting[publication] = lapsesOf(node, root, publication);
      for (const Column& column : demand.columns.at(root.oid)) {
        if (column.type < ir::kFirstUserOid) continue;
        const pg::Result type = node.prepared("SELECT to_regtype($1)::oid", {column.typeName});
        const Rename rename{.fromType = static_cast<Oid>(type.integer(0, 0)), .toType = column.type};
        if (std::ranges::count(survey.types, rename) == 0) survey.types.push_back(rename);
      }
    }
  }

  std::vector<Portion> portionsOf(pg::Connection& node, const Demand& demand, const RemoteLeaf& leaf,
                                  const std::set<std::string>& columns) const override {
    if (!leaf.isCitus) return {};
    for (const Column& column : demand.columns.at(*leaf.roots.begin())) {
      if (columns.contains(column.name)) requirePortable(leaf, column);
    }
    if (node.query("SELECT FROM pg_dist_partition WHERE logicalrelid = to_regclass($1)", {leaf.name})
            .rows() == 0)
      throw TryAgain("a node of Citus to know of " + leaf.name);
    const pg::Result shards = node.query(R"(
        SELECT c.oid, c.oid IN (SELECT relid FROM pg_get_publication_tables($2))
        FROM pg_dist_shard s JOIN pg_class shell ON shell.oid = logicalrelid
          LEFT JOIN pg_class c ON (c.relnamespace, c.relname) = (shell.relnamespace, domino_shards.name_of(logicalrelid, shardid))
        WHERE logicalrelid = to_regclass($1)
          AND (SELECT min(groupid) FROM pg_dist_placement WHERE shardid = s.shardid) = (SELECT groupid FROM pg_dist_local_group))",
                                         {leaf.name, leaf.retracts ? kChanges : kInserts});
    std::set<Oid> tables;
    for (int row = 0; row < shards.rows(); ++row) {
      if (!shards.boolean(row, 1))
        throw TryAgain("a moment in which no transaction uses a shard of " + leaf.name);
      tables.insert(static_cast<Oid>(shards.integer(row, 0)));
    }
    std::vector<Portion> portions;
    for (catalog::Leaf& table : catalog::lockLeaves(node, tables))
      portions.push_back({leaf.oid, std::move(table)});
    return portions;
  }

  void clear(pg::Connection& node, Survey&) const override {
    node.execute(fmt::format("DROP SCHEMA IF EXISTS domino_shards CASCADE; DROP PUBLICATION IF EXISTS {}, {}",
                             kChanges, kInserts));
  }

 private:
  static void follow(pg::Connection& node, const Demand& demand) {
    std::vector<std::string> rows{"(NULL, NULL)"};
    for (const Root& root : demand.needs.roots) {
      for (const char* publication : root.isCitus ? publicationsOf(root) : std::vector<const char*>{})
        rows.push_back(
            fmt::format("(to_regclass({}), '{}'::name)", pg::quoteLiteral(root.name), publication));
    }
    node.execute(fmt::format(R"(
        WITH needed AS (SELECT * FROM (VALUES {}) v(shell, publication) WHERE shell IS NOT NULL),
        gone AS (DELETE FROM domino_shards.followed WHERE (shell, publication) NOT IN (TABLE needed))
        INSERT INTO domino_shards.followed SELECT * FROM needed EXCEPT SELECT shell, publication FROM domino_shards.followed)",
                             fmt::join(rows, ", ")));
  }

  /// Empty while a shard is yet to be published.
  static std::string lapsesOf(pg::Connection& node, const Root& root, const char* publication) {
    return node
        .prepared(
            "SELECT CASE WHEN NOT EXISTS (SELECT FROM domino_shards.missing"
            " WHERE (shell, publication) = (to_regclass($1), $2))"
            " THEN coalesce((SELECT lapses FROM domino_shards.followed"
            " WHERE (shell, publication) = (to_regclass($1), $2)), 0) END",
            {root.name, publication})
        .text(0, 0);
  }

  const bool isCoordinator_;
};

}  // namespace

std::unique_ptr<Arrangement> makeCitus(bool isCoordinator) {
  return std::make_unique<Citus>(isCoordinator);
}

}  // namespace domino::shards
