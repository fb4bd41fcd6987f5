#include "runtime/stream/checkpoint.h"

#include <nlohmann/json.hpp>
#include <sstream>

#include "runtime/system/versioned_file.h"

namespace domino::stream {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Checkpoint::Source, epoch, log, position, tablePosition, layouts)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Checkpoint::Joint, stamp, parts)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Checkpoint, planDigest, revision, lanes, parts, sinkFingerprint)

namespace {

constexpr int kVersion = 3;

/// It has one source, and its fields are parted by spaces.
std::optional<Checkpoint> parseVersion2(const std::string& text) {
  std::istringstream fields(text);
  Checkpoint checkpoint;
  Checkpoint::Source& source = checkpoint.sources[catalog::kLocalSource];
  fields >> source.epoch >> source.log >> checkpoint.planDigest >> checkpoint.revision >> source.position >>
      source.tablePosition;
  // The layouts are empty if the plan reads no table.
  std::getline(fields.ignore(), source.layouts, ' ') >> checkpoint.lanes;
  return fields ? std::optional(checkpoint) : std::nullopt;
}

}  // namespace

catalog::Position Checkpoint::position() const {
  catalog::Position position;
  for (const auto& [id, source] : sources) position[id] = source.position;
  return position;
}

catalog::Position Checkpoint::tablePosition() const {
  catalog::Position position;
  for (const auto& [id, source] : sources) position[id] = source.tablePosition;
  return position;
}

std::string formatCheckpoint(const Checkpoint& checkpoint) {
  nlohmann::json stored = checkpoint;
  stored["sources"] = checkpoint.sources;
  if (checkpoint.clock) stored["clock"] = *checkpoint.clock;
  if (checkpoint.joint.stamp != 0) stored["joint"] = checkpoint.joint;
  return withVersion(kVersion, stored.dump());
}

std::optional<Checkpoint> parseCheckpoint(const std::optional<std::string>& stored) try {
  const auto text = stored ? afterVersion(kVersion, *stored, "the stream's state") : std::nullopt;
  if (!text) return std::nullopt;
  if (*stored == withVersion(2, *text)) return parseVersion2(*text);
  const nlohmann::json fields = nlohmann::json::parse(*text);
  auto checkpoint = fields.get<Checkpoint>();
  if (fields.contains("clock")) checkpoint.clock = fields.at("clock").get<int64_t>();
  checkpoint.joint = fields.value("joint", Checkpoint::Joint{});
  for (const nlohmann::json& entry : fields.at("sources"))
    from_json(entry.at(1), checkpoint.sources[entry.at(0).get<catalog::SourceId>()]);
  return checkpoint;
} catch (const nlohmann::json::exception&) {
  return std::nullopt;
}

}  // namespace domino::stream
