domino_test(collations domino_test_cases ICU::i18n ICU::uc)
add_dependencies(collations_test domino other_icu)
target_compile_definitions(collations_test PRIVATE OTHER_ICU="$<TARGET_FILE:other_icu>")
