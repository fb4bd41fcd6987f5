domino_test(collations domino_test_cases ICU::i18n ICU::uc)
add_dependencies(collations_test domino)
