domino_library(kernel RECURSE PRIVATE PkgConfig::GMP PkgConfig::XXHASH ICU::uc ICU::i18n ${CCTZ_LIBRARY})
