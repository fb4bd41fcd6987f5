domino_library(test_values COLD)
