domino_library(kernel RECURSE PRIVATE PkgConfig::GMP ICU::uc ICU::i18n ${CCTZ_LIBRARY})
