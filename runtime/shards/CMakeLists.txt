domino_library(shards COLD RECURSE
  PUBLIC domino_server domino_decoder PRIVATE absl::strings absl::cleanup nlohmann_json::nlohmann_json)
domino_embed(domino_shards citusNodeSql nodes/citus_node.sql)
