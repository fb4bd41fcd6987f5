// From the text that the server prints for an array, a composite or a range, to its binary form.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "kernel/type.h"

namespace domino::decoder {

/// A value's binary form; nothing if it is not known.
using Wire = std::optional<std::string>;
/// It is called for each part that is not NULL, also after it has given nothing for one.
using PartReader = std::function<Wire(kernel::Oid type, std::string_view text)>;

Wire readArray(std::string_view text, kernel::Oid element, char delimiter, const PartReader& readPart);
/// Nothing if the text has another number of fields.
Wire readComposite(std::string_view text, std::span<const kernel::Oid> fields, const PartReader& readPart);
Wire readRange(std::string_view text, kernel::Oid subtype, const PartReader& readPart);
Wire readMultirange(std::string_view text, kernel::Oid range, const PartReader& readPart);

}  // namespace domino::decoder
