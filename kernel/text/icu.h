// Collations of the ICU provider. Each function gives null unless this machine has the server's version.
#pragma once

#include "kernel/text/collation.h"

namespace domino::kernel::text {

std::unique_ptr<const Collator> openIcuCollator(const Collation& collation);
std::unique_ptr<const CaseMapper> openIcuCaseMapper(const Collation& collation);

}  // namespace domino::kernel::text
