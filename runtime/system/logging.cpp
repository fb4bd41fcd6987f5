#include "runtime/system/logging.h"

#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <algorithm>

namespace domino::logging {

namespace {

void write(spdlog::level::level_enum level, std::string_view message) {
  if (!spdlog::should_log(level)) return;
  std::string line(message);
  std::replace_if(line.begin(), line.end(), [](unsigned char c) { return c < ' '; }, ' ');
  spdlog::default_logger_raw()->log(level, spdlog::string_view_t(line));
}

}  // namespace

void configure(std::string_view level) {
  const auto parsed = spdlog::level::from_str(std::string(level));
  if (parsed == spdlog::level::off) throw std::invalid_argument("unknown log level " + std::string(level));
  auto logger = std::make_shared<spdlog::logger>("domino", std::make_shared<spdlog::sinks::stderr_sink_mt>());
  logger->set_pattern("%Y-%m-%d %H:%M:%S.%e %l: %v");
  logger->set_level(parsed);
  spdlog::set_default_logger(std::move(logger));
}

void debug(std::string_view message) {
  write(spdlog::level::debug, message);
}
void info(std::string_view message) {
  write(spdlog::level::info, message);
}
void warning(std::string_view message) {
  write(spdlog::level::warn, message);
}
void error(std::string_view message) {
  write(spdlog::level::err, message);
}

}  // namespace domino::logging
