// Samples in Prometheus's text format.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace domino::monitor {

/// `databases` is an array of what Sampler::latest() gives. A figure that is not known is left out.
std::string formatMetrics(const nlohmann::json& databases);

}  // namespace domino::monitor
