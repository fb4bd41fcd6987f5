domino_test(state domino_dataflow domino_test_support ${ROCKSDB_LIBRARY})
