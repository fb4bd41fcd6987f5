add_library(other_icu MODULE other_icu.cpp)
target_link_libraries(other_icu PRIVATE ICU::i18n)
