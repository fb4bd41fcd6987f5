#include "cli/shell/progress_bar.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <functional>

#include "cli/table.h"
#include "kernel/text/utf8.h"
#include "runtime/system/alarm.h"
#include "runtime/system/units.h"

namespace domino::cli {

namespace {

using Clock = std::chrono::steady_clock;

constexpr auto kRefresh = std::chrono::milliseconds(250);
constexpr size_t kBarWidth = 20;
constexpr const char* kEraseLine = "\r\x1b[K";

/// A line that fills the terminal would wrap, and could not be erased.
int64_t usableWidth() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col - 1 : 79;
}

class Meter {
 public:
  explicit Meter(const char* verb) : verb_(verb) {}

  /// The total is the server's estimate, which the rows may pass.
  std::string describe(int64_t rows, int64_t total) {
    if (!start_ || rows < firstRows_) {
      start_ = Clock::now();
      firstRows_ = rows;
    }
    if (rows >= total) return fmt::format("backfill: {} rows {}", formatCount(rows), verb_);
    const size_t filled = kBarWidth * rows / total;
    const std::string bar =
        fmt::format("[{:#<{}}{:-<{}}] {}%  {} of {} rows {}", "", filled, "", kBarWidth - filled,
                    100 * rows / total, formatCount(rows), formatCount(total), verb_);
    if (rows == firstRows_) return bar;
    const double share = static_cast<double>(total - rows) / static_cast<double>(rows - firstRows_);
    return bar + "  " +
           formatTime(std::chrono::ceil<std::chrono::seconds>((Clock::now() - *start_) * share)) + " left";
  }

 private:
  const char* verb_;
  std::optional<Clock::time_point> start_;
  int64_t firstRows_ = 0;
};

}  // namespace

ProgressBar::ProgressBar(std::string conninfo, std::string table) {
  if (isatty(STDERR_FILENO))
    thread_ =
        std::jthread(std::bind_front(&ProgressBar::follow, this), std::move(conninfo), std::move(table));
}

ProgressBar::~ProgressBar() {
  thread_.request_stop();
  if (thread_.joinable()) thread_.join();
  if (drawn_) std::fputs(kEraseLine, stderr);
}

void ProgressBar::follow(const std::stop_token& stop, const std::string& conninfo, const std::string& table) {
  if (!Alarm().wait(stop, kRefresh)) return;
  try {
    pg::Connection connection(conninfo, {.applicationName = "domino sql"});
    connection.execute("SET statement_timeout = '2s'");
    Meter reading("read");
    Meter writing("written");
    do {
      const pg::Result found = connection.query(
          "SELECT backfill_rows, backfill_total, waiting_for, backfill_written, backfill_changes"
          " FROM domino.streams WHERE state = 'backfilling' AND $1 ="
          " (SELECT part FROM unnest(parse_ident(name)) WITH ORDINALITY p (part, n) ORDER BY n DESC LIMIT 1)",
          {table});
      if (found.rows() == 0) continue;
      std::string line = "waiting for " + printable(found.view(0, 2));
      if (found.view(0, 2).empty()) {
        line = found.isNull(0, 3) ? reading.describe(found.integer(0, 0), found.integer(0, 1))
                                  : writing.describe(found.integer(0, 3), found.integer(0, 4));
      }
      fmt::print(stderr, "{}{}", kEraseLine, kernel::text::prefix(line, usableWidth()));
      drawn_ = true;
    } while (Alarm().wait(stop, kRefresh));
  } catch (const std::runtime_error&) {
    // The statement goes on without a bar, and its own connection reports whatever matters.
  }
}

}  // namespace domino::cli
