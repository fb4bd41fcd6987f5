// Tables of postgres_fdw. Their server gets two publications and a slot, and no code of ours.
#include <fmt/format.h>

#include <algorithm>

#include "runtime/shards/nodes/arrangement.h"
#include "runtime/system/retry.h"

namespace domino::shards {
namespace {

using catalog::RemoteLeaf;

/// The table that a foreign table stands for.
struct Remote {
  struct Part {
    Oid oid;
    std::string name;
    bool isNative;           ///< It has had no rows outside the table.
    std::string identity;    ///< As SQL.
    std::string attachment;  ///< Differs if it has been detached since.
  };
  Oid oid = 0;
  std::string name;
  std::string objection;
  std::string objectionToRetracting;
  /// Its rows in pg_publication_rel; empty for none.
  std::string inChanges;
  std::string inInserts;
  std::string files;
  std::string rights;
  std::vector<Part> parts;
  std::vector<Column> columns;

  std::string objectionTo(const RemoteLeaf& leaf) const {
    return objection.empty() && leaf.retracts ? objectionToRetracting : objection;
  }
  const Column* find(const Column& local) const {
    const auto found = std::ranges::find(columns, local.remoteName, &Column::name);
    return found == columns.end() ? nullptr : &*found;
  }
};

constexpr const char* kDescription = R"(
    WITH tree AS (
      SELECT c.* FROM pg_class c WHERE oid = to_regclass($1) OR oid IN (SELECT relid FROM pg_partition_tree(to_regclass($1))))
    SELECT r.oid, r.oid::regclass,
      CASE WHEN relkind IN ('v', 'm') THEN 'is a view'
        WHEN relkind NOT IN ('r', 'p') OR EXISTS (SELECT FROM tree WHERE relkind = 'f') THEN 'is a foreign table itself, or has one'
        WHEN EXISTS (SELECT FROM tree WHERE relpersistence <> 'p') THEN 'is unlogged'
        WHEN EXISTS (SELECT FROM tree JOIN pg_am a ON a.oid = tree.relam WHERE amhandler <> 'heap_tableam_handler'::regproc)
          THEN 'is not stored as a heap'
        WHEN relkind = 'r' AND EXISTS (SELECT FROM pg_inherits WHERE inhparent = r.oid) THEN 'has inheritance children'
        WHEN EXISTS (SELECT FROM pg_trigger JOIN pg_proc p ON p.oid = tgfoid WHERE tgrelid = r.oid AND proname = 'citus_truncate_trigger')
          THEN 'is a Citus table'
        WHEN relrowsecurity THEN 'has row security'
        WHEN EXISTS (SELECT FROM tree WHERE NOT pg_has_role(relowner, 'USAGE'))
          THEN format('does not belong to role %I of the service''s user mapping', current_user) END,
      CASE WHEN relkind = 'p' AND NOT EXISTS (SELECT FROM pg_constraint WHERE conrelid = r.oid AND contype = 'p' AND NOT condeferrable)
          THEN 'is partitioned and has no primary key, so updates and deletes in a new partition would fail'
        WHEN EXISTS (SELECT FROM tree JOIN pg_publication_rel ON prrelid = tree.oid JOIN pg_publication p ON p.oid = prpubid
                     WHERE prattrs IS NOT NULL AND (pubupdate OR pubdelete))
          OR EXISTS (SELECT FROM pg_attribute WHERE attrelid = r.oid AND attgenerated = 'v' AND NOT attisdropped)
          THEN 'is published with a column list or has a virtual column, so REPLICA IDENTITY FULL would make updates and deletes fail' END,
      (SELECT m.oid FROM pg_publication_rel m JOIN pg_publication p ON p.oid = prpubid WHERE prrelid = r.oid AND pubname = $2),
      (SELECT m.oid FROM pg_publication_rel m JOIN pg_publication p ON p.oid = prpubid WHERE prrelid = r.oid AND pubname = $3),
      (SELECT md5(string_agg(relfilenode::text, ' ' ORDER BY oid)) FROM tree),
      concat_ws(' ', relowner, relacl, relrowsecurity, (SELECT concat(nspowner, nspacl) FROM pg_namespace WHERE oid = relnamespace),
        (SELECT string_agg(attacl::text, ' ' ORDER BY attnum) FROM pg_attribute WHERE attrelid = r.oid)), part.*
    FROM pg_class r LEFT JOIN (
      SELECT oid, oid::regclass, CASE WHEN NOT is_native THEN pg_relation_size(oid) = 0 ELSE true END,
        CASE relreplident WHEN 'f' THEN 'FULL' WHEN 'n' THEN 'NOTHING' ELSE coalesce((
          SELECT format('USING INDEX %I', i.relname) FROM pg_index JOIN pg_class i ON i.oid = indexrelid
          WHERE indrelid = tree.oid AND indisreplident), 'DEFAULT') END, attachment
      FROM tree, LATERAL (
        -- Attaching a table rewrites all its columns, so one that is older than the link was created with it.
        SELECT bool_and(EXISTS (SELECT FROM pg_attribute a WHERE attrelid = inhrelid AND attnum > 0 AND NOT attisdropped
                                  AND a.xmin = i.xmin AND a.cmin::text::bigint < i.cmin::text::bigint)),
          string_agg(i.xmin::text, ' ' ORDER BY inhrelid)
        FROM pg_partition_ancestors(tree.oid) JOIN tree above ON above.oid = relid AND above.oid <> to_regclass($1)
          JOIN pg_inherits i ON inhrelid = above.oid AND NOT inhdetachpending
        ) path(is_native, attachment)
      WHERE relkind = 'r') part ON true
    WHERE r.oid = to_regclass($1))";

constexpr const char* kRoles = R"(
    SELECT md5(concat((SELECT string_agg(r::text, '' ORDER BY oid) FROM pg_roles r),
                      (SELECT sum(xmin::text::bigint) FROM pg_auth_members))))";

/// Why the values of a foreign table's column are not simply those of the remote one.
std::string mismatch(const Column& local, const Column* remote) {
  if (remote == nullptr) return "does not exist there";
  if (remote->isGenerated) return "is generated there, so the WAL lacks it";
  const auto isText = [](const Column& column) {
    return column.baseName == "text" || column.baseName == "character varying";
  };
  const bool isSameType =
      local.baseName == remote->baseName || (isText(local) && (isText(*remote) || remote->isEnum));
  const bool keepsValues = local.modifier == remote->modifier || local.modifier == -1;
  return isSameType && keepsValues
             ? ""
             : "has another type there, or another length or precision: " + remote->typeName;
}

class Foreign : public Arrangement {
 public:
  Foreign(Oid server, std::string name)
      : server_(server), changes_(name + "_changes"), inserts_(std::move(name) + "_inserts") {}

  std::string sessionSql() const override { return "SET citus.enable_ddl_propagation = off"; }

  bool prepare(pg::Connection& node, decoder::Options& options) const override {
    options.publications = {changes_, inserts_};
    return makePublications(node, changes_, inserts_);
  }

  Placements readPlacements(pg::Connection&) const override { return {}; }

  void align(pg::Connection& node, const Demand& demand, Survey& survey) const override {
    survey.links.clear();
    survey.facts.clear();
    survey.rights = node.prepared(kRoles).text(0, 0);
    std::set<Oid> inserted;
    std::set<Oid> retracted;
    for (const auto& [oid, leaf] : demand.needs.leaves) {
      if (leaf.server != server_) continue;
      Remote remote = describe(node, leaf);
      if (!remote.objectionTo(leaf).empty()) survey.facts[oid].lasting["table"] = "unfit";
      if (!remote.objection.empty()) continue;
      RemoteLeaf needed = leaf;
      needed.retracts &= remote.objectionToRetracting.empty();
      if (publish(node, needed, remote, survey)) remote = describe(node, leaf);
      note(leaf, demand.columns.at(oid), remote, survey);
      inserted.insert(remote.oid);
      if (!needed.retracts) continue;
      retracted.insert(remote.oid);
      for (const Remote::Part& part : remote.parts) retracted.insert(part.oid);
    }
    unpublish(node, inserts_, inserted);
    if (unpublish(node, changes_, retracted)) restoreIdentities(node, retracted, survey);
  }

  std::vector<Portion> portionsOf(pg::Connection& node, const Demand& demand, const RemoteLeaf& leaf,
                                  const std::set<std::string>& columns) const override {
    if (leaf.server != server_) return {};
    const Remote remote = describe(node, leaf);
    if (const std::string reason = remote.objectionTo(leaf); !reason.empty())
      throw refusal(leaf, fmt::format("its remote table {} {}", leaf.remoteName, reason));
    std::map<std::string, std::string> names;
    for (const Column& local : demand.columns.at(leaf.oid)) {
      if (!columns.contains(local.name)) continue;
      requirePortable(leaf, local);
      if (const std::string reason = mismatch(local, remote.find(local)); !reason.empty())
        throw refusal(leaf, fmt::format("column \"{}\" of its remote table {}", local.remoteName, reason));
      names[local.name] = local.remoteName;
    }
    if (!commandsFor(leaf, remote).empty())
      throw TryAgain("a moment in which no transaction uses the remote table of " + leaf.name);
    std::set<Oid> parts;
    for (const Remote::Part& part : remote.parts) parts.insert(part.oid);
    std::vector<Portion> portions;
    for (catalog::Leaf& table : catalog::lockLeaves(node, parts))
      portions.push_back({leaf.oid, std::move(table), names});
    return portions;
  }

  void clear(pg::Connection& node, Survey& survey) const override {
    node.execute(fmt::format("DROP PUBLICATION IF EXISTS {}, {}", changes_, inserts_));
    restoreIdentities(node, {}, survey);
    if (!survey.identities.empty())
      throw pg::Error("a table is locked, so it keeps REPLICA IDENTITY FULL", "55P03");
  }

 private:
  Remote describe(pg::Connection& node, const RemoteLeaf& leaf) const {
    const pg::Result rows = node.prepared(kDescription, {leaf.remoteName, changes_, inserts_});
    if (rows.rows() == 0) return {.objection = "does not exist"};
    Remote remote{static_cast<Oid>(rows.integer(0, 0)),
                  rows.text(0, 1),
                  rows.text(0, 2),
                  rows.text(0, 3),
                  rows.text(0, 4),
                  rows.text(0, 5),
                  rows.text(0, 6),
                  rows.text(0, 7)};
    for (int row = 0; row < rows.rows() && !rows.isNull(row, 8); ++row)
      remote.parts.push_back({static_cast<Oid>(rows.integer(row, 8)), rows.text(row, 9),
                              rows.boolean(row, 10), rows.text(row, 11), rows.text(row, 12)});
    remote.columns = describeColumns(node, {remote.oid}).at(remote.oid);
    return remote;
  }

  /// A transaction in flight across them would be decoded in part, so they lock writers out.
  std::string commandsFor(const RemoteLeaf& leaf, const Remote& remote) const {
    std::string commands;
    const auto add = [&](const std::string& publication) {
      commands += fmt::format("ALTER PUBLICATION {0} ADD TABLE {1}; LOCK {1} IN SHARE ROW EXCLUSIVE MODE;",
                              publication, remote.name);
    };
    for (const Remote::Part& part : remote.parts) {
      if (leaf.retracts && part.identity != "FULL")
        commands += fmt::format("ALTER TABLE {} REPLICA IDENTITY FULL;", part.name);
    }
    if (remote.inInserts.empty()) add(inserts_);
    if (leaf.retracts && remote.inChanges.empty()) add(changes_);
    return commands;
  }

  bool publish(pg::Connection& node, const RemoteLeaf& leaf, const Remote& remote, Survey& survey) const {
    const std::string commands = commandsFor(leaf, remote);
    if (commands.empty() || !tryBriefly(node, commands)) return false;
    for (const Remote::Part& part : remote.parts) {
      if (leaf.retracts && part.identity != "FULL") survey.identities[part.oid] = part.identity;
    }
    return true;
  }

  static void note(const RemoteLeaf& leaf, const std::vector<Column>& columns, const Remote& remote,
                   Survey& survey) {
    Facts& facts = survey.facts[leaf.oid];
    facts.lasting.try_emplace("table", std::to_string(remote.oid));
    facts.lasting["inserts"] = remote.inInserts;
    if (leaf.retracts) facts.lasting["changes"] = remote.inChanges;
    facts.files = remote.files;
    survey.rights += remote.rights;
    std::vector<Rename> renames;
    for (const Column& local : columns) {
      const Column* column = remote.find(local);
      const std::string key = std::to_string(local.number);
      const bool fits = mismatch(local, column).empty();
      facts.lasting[key] = fits ? std::to_string(column->number) : "unfit";
      if (!fits) continue;
      facts.versions[key] = column->version;
      for (const auto& [value, label] : column->labels) facts.lasting["label " + value] = "'" + label;
      if (column->name != local.name || column->type != local.type)
        renames.push_back({column->name, column->type, local.name, local.type});
    }
    for (const Remote::Part& part : remote.parts) {
      facts.parts[part.oid] = part.isNative;
      facts.lasting[fmt::format("attachment {}", part.oid)] = part.attachment;
      survey.links.push_back({part.oid, leaf.oid, renames, part.oid == remote.oid});
    }
  }

  /// Gives whether only those are left in it.
  static bool unpublish(pg::Connection& node, const std::string& publication, const std::set<Oid>& kept) {
    const pg::Result surplus = node.prepared(
        "SELECT string_agg('ONLY ' || prrelid::regclass, ', ')"
        " FROM pg_publication_rel JOIN pg_publication p ON p.oid = prpubid"
        " WHERE pubname = $1 AND prrelid <> ALL ($2::oid[])",
        {publication, pg::arrayOf(kept)});
    return surplus.isNull(0, 0) || tryBriefly(node, fmt::format("ALTER PUBLICATION {} DROP TABLE {}",
                                                                publication, surplus.view(0, 0)));
  }

  /// A table that another publication has keeps FULL: its readers may have come to need that.
  static void restoreIdentities(pg::Connection& node, const std::set<Oid>& kept, Survey& survey) {
    std::erase_if(survey.identities, [&](const auto& entry) {
      if (kept.contains(entry.first)) return false;
      const pg::Result command = node.query(R"(
          SELECT format('ALTER TABLE %s REPLICA IDENTITY %s', c.oid::regclass, CASE WHEN $2 = 'NOTHING' OR EXISTS (
            SELECT FROM pg_index JOIN pg_class i ON i.oid = indexrelid WHERE indrelid = c.oid AND $2 = format('USING INDEX %I', i.relname))
            THEN $2 ELSE 'DEFAULT' END)
          FROM pg_class c WHERE c.oid = $1 AND relreplident = 'f' AND NOT EXISTS (
            SELECT FROM pg_publication p, pg_get_publication_tables(p.pubname) t WHERE (pubupdate OR pubdelete) AND t.relid = c.oid))",
                                            {entry.first, entry.second});
      return command.rows() == 0 || tryBriefly(node, command.text(0, 0));
    });
  }

  const Oid server_;
  const std::string changes_;
  const std::string inserts_;
};

}  // namespace

std::unique_ptr<Arrangement> makeForeign(Oid server, std::string name) {
  return std::make_unique<Foreign>(server, std::move(name));
}

}  // namespace domino::shards
