// The values that tokens spell. Each function throws Refusal for a spelling that PostgreSQL refuses.
#pragma once

#include <string>
#include <string_view>

#include "frontend/parse/scanner.h"

namespace domino::frontend {

/// Of a Word or a QuotedName: folded or unquoted, and cut to 63 bytes.
std::string nameOf(const Token& token);
/// Of a String, or the digits of a BitString.
std::string stringOf(const Token& token);
/// Of an Integer or a Decimal: in base 10, without underscores.
std::string numberOf(const Token& token);

std::string lowerCase(std::string_view text);
std::string upperCase(std::string_view text);
/// Above 15 for what is no hexadecimal digit.
int digitValue(char c);
/// 16, 8 or 2 for a number that starts with 0x, 0o or 0b; else 10.
int baseOf(std::string_view number);
/// The bytes of the first character; 0 if it is not valid UTF-8, or is NUL.
size_t validCharacterLength(std::string_view text);
/// The offset of the first byte that validCharacterLength refuses, or npos.
size_t findInvalidByte(std::string_view text);

[[noreturn]] void refuseByte(Span span, char byte, std::string hint);
[[noreturn]] void refuseSyntax(Span span, std::string message, std::string hint = {});
/// For valid SQL that no stream can use.
[[noreturn]] void refuseFeature(Span span, std::string message, std::string hint);

}  // namespace domino::frontend
