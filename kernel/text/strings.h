// The SQL functions of text that need no collation, beyond its being deterministic.
#pragma once

#include <cstdint>
#include <string_view>

#include "kernel/context.h"

namespace domino::kernel::text {

using Text = std::string_view;

Text concatenate(Context& context, Text a, Text b);
int32_t length(Text text);
int32_t paddedLength(Text text);
int32_t octetLength(Text text);

Status substring(Context& context, Text text, int32_t start, int32_t count, Text& result);
Text substringFrom(Text text, int32_t start);
Status subbytes(Context& context, Text bytes, int32_t start, int32_t count, Text& result);
Text subbytesFrom(Text bytes, int32_t start);
Text left(Text text, int32_t count);
Text right(Text text, int32_t count);

Text trimLeft(Text text, Text characters);
Text trimRight(Text text, Text characters);
Text trim(Text text, Text characters);
Status padLeft(Context& context, Text text, int32_t width, Text fill, Text& result);
Status padRight(Context& context, Text text, int32_t width, Text fill, Text& result);

int32_t position(Text text, Text wanted);
bool startsWith(Text text, Text start);
Text replace(Context& context, Text text, Text from, Text to);
Status splitPart(Context& context, Text text, Text separator, int32_t field, Text& result);
Text translate(Context& context, Text text, Text from, Text to);
Status repeat(Context& context, Text text, int32_t count, Text& result);
Text reverse(Context& context, Text text);

int32_t firstCodePoint(Text text);
Status fromCodePoint(Context& context, int32_t code, Text& result);

// The casts to varchar(n), char(n) and name. Only an explicit cast may cut off more than spaces.
Status toVarchar(Context& context, Text text, int32_t typmod, bool isExplicit, Text& result);
Status toBpchar(Context& context, Text text, int32_t typmod, bool isExplicit, Text& result);
Text toName(Text text);

}  // namespace domino::kernel::text
