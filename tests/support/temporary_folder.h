#pragma once

#include "cli/local/temporary_folder.h"

namespace domino::testing {

using local::readFile;
using local::TemporaryFolder;
using local::writeFile;

}  // namespace domino::testing
