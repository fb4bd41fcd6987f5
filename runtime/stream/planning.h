// What must hold in the server before a stream reads its tables: a plan that is up to date, and their
// publication.
#pragma once

#include "runtime/stream/job.h"

namespace domino::stream {

/// Plans the stream again from its view, stores that, and loads it. The stream is then no longer severed.
void replan(Job& job);

/// Publishes the stream's tables. It tries until it gets their locks, and never holds up a writer for long.
void publishSources(Job& job);

/// For a stream that stands still: only a current plan tells the catalog which DDL would change its meaning.
/// If there can be none, RESUME will say why.
void replanWhileParked(Job& job);

}  // namespace domino::stream
