domino_test(state domino_driver domino_test_support ${ROCKSDB_LIBRARY})
