// A client that works on through a server's faults.
#pragma once

#include <gtest/gtest.h>

#include <thread>

#include "runtime/postgres/connection.h"

namespace domino::testing {

/// Repeats `step` on a thread, and connects anew after an error, which must be one that passes.
inline std::jthread startClient(std::function<pg::Connection()> connect,
                                std::function<void(pg::Connection&)> step) {
  return std::jthread([connect = std::move(connect), step = std::move(step)](const std::stop_token& stop) {
    std::optional<pg::Connection> connection;
    while (!stop.stop_requested()) {
      try {
        if (!connection) connection = connect();
        step(*connection);
      } catch (const pg::Error& error) {
        EXPECT_TRUE(error.isTransient()) << error.full();
        connection.reset();
        std::this_thread::yield();
      }
    }
  });
}

}  // namespace domino::testing
