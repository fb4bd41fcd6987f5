// Finding things in jsonb: its access, containment and existence operators.
#pragma once

#include <optional>
#include <string_view>

#include "kernel/container/json.h"

namespace domino::kernel::jsonb {

std::optional<Json> member(Arena& arena, Json object, std::string_view key);
/// A negative index counts from the end. A scalar is taken for an array of one.
std::optional<Json> element(Json array, int32_t index);
/// One step of a path: an object's key, or an array's index as text.
std::optional<Json> step(Arena& arena, Json container, std::string_view name);
/// `path` is an array of text.
std::optional<Json> follow(Arena& arena, Json start, Bytes path);

bool contains(Json whole, Json part);
/// Whether the text is a key of the object, an element of the array, or the scalar itself.
bool hasString(Arena& arena, Json value, std::string_view text);

}  // namespace domino::kernel::jsonb
