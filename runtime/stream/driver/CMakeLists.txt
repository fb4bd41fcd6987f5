domino_library(driver PUBLIC domino_codegen domino_state)
