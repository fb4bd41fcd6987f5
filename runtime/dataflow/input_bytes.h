#pragma once

#include "ir/delta_plan.h"
#include "kernel/batch.h"

namespace domino::dataflow {

/// The size of some rows of a source's batch, roughly.
inline uint64_t inputBytes(const delta::Plan& plan, delta::OperatorId source, const kernel::Batch& batch,
                           uint32_t begin, uint32_t end) {
  constexpr uint64_t kRowBytes = 16;
  constexpr uint64_t kValueBytes = 8;
  const auto& columns = std::get<delta::Source>(plan.operators[source].node).columns;
  uint64_t bytes = (end - begin) * (kRowBytes + kValueBytes * columns.size());
  for (size_t i = 0; i < columns.size(); ++i) {
    if (plan.columns[columns[i].id].type.rep() != kernel::Rep::Bytes) continue;
    const auto* offsets = static_cast<const uint32_t*>(batch.columns[i].values);
    bytes += offsets[end] - offsets[begin];
  }
  return bytes;
}

}  // namespace domino::dataflow
