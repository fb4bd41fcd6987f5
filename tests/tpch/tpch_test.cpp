#include <gtest/gtest.h>

#include "tests/acceptance/case_run.h"
#include "tests/support/temporary_folder.h"

namespace domino::testing {
namespace {

constexpr const char* kChanges = R"(
-- check
DO $$ DECLARE found boolean; BEGIN
  FOR q IN 1..22 LOOP
    EXECUTE format('SELECT EXISTS (SELECT FROM q%s q WHERE q IS NOT NULL)', q) INTO found;
    ASSERT found, format('query %s has no result', q);
  END LOOP;
END $$;
CALL place_orders(500);
DELETE FROM lineitem WHERE l_orderkey % 23 = 0 OR (l_orderkey + l_linenumber) % 41 = 0;
DELETE FROM orders WHERE o_orderkey % 23 = 0 OR o_custkey % 50 = 1;
UPDATE lineitem SET l_quantity = l_quantity + 9, l_shipdate = l_shipdate + 40, l_discount = 0.05 WHERE l_orderkey % 11 = 0;
UPDATE orders SET o_orderdate = o_orderdate - 100, o_custkey = o_custkey + 1, o_orderstatus = 'F' WHERE o_orderkey % 13 = 0;
-- check
-- restart
BEGIN;
UPDATE part SET p_size = 15, p_type = 'ECONOMY ANODIZED ' || pick(p_partkey, 1, 'STEEL', 'BRASS'), p_name = 'forest green' WHERE p_partkey % 37 = 0;
DELETE FROM part WHERE p_partkey % 29 = 3;
INSERT INTO part SELECT p_partkey + 1, p_name, p_mfgr, p_brand, p_type, p_size, p_container, 1, '' FROM part WHERE p_partkey % 58 = 2 ON CONFLICT DO NOTHING;
UPDATE supplier SET s_nationkey = (s_nationkey + 4) % 25, s_comment = 'Customer Complaints' WHERE s_suppkey % 7 = 0;
DELETE FROM supplier WHERE s_suppkey % 19 = 0;
INSERT INTO supplier VALUES (19, 'New', 'here', 7, '17', 1, '');
UPDATE partsupp SET ps_supplycost = ps_supplycost / 2, ps_availqty = 5 WHERE ps_partkey % 5 = 0 AND ps_suppkey % 2 = 0;
DELETE FROM partsupp WHERE (ps_partkey + ps_suppkey) % 31 = 0;
INSERT INTO partsupp SELECT p_partkey, 19, 5000, 2, '' FROM part WHERE p_partkey % 3 = 0 ON CONFLICT DO NOTHING;
UPDATE customer SET c_mktsegment = 'BUILDING', c_acctbal = c_acctbal + 3000, c_nationkey = 6 WHERE c_custkey % 17 = 0;
DELETE FROM customer WHERE c_custkey % 43 = 0;
INSERT INTO customer VALUES (43, 'New', 'there', 7, '13-1', 9999, 'BUILDING', '');
COMMIT;
-- check
UPDATE nation SET n_name = CASE n_name WHEN 'PERU' THEN 'GERMANY' ELSE n_name END, n_regionkey = 3 WHERE n_nationkey IN (8, 17);
DELETE FROM nation WHERE n_name = 'JAPAN';
UPDATE region SET r_name = 'ASIA' WHERE r_regionkey = 0;
DELETE FROM region WHERE r_regionkey IN (1, 3);
-- check
INSERT INTO nation VALUES (12, 'CANADA', 1, '');
INSERT INTO region VALUES (1, 'EUROPE', ''), (3, 'AMERICA', '');
-- check
)";

TEST(Tpch, EveryQueryStaysRightAsEveryTableChanges) {
  const std::string script = readFile("bench/tpch/schema.sql") + readFile("bench/tpch/generator.sql") +
                             "CALL generate(0.01); ANALYZE; SET jit = off;" +
                             readFile("bench/tpch/queries.sql") + kChanges;
  EXPECT_EQ(runCase(script, ""), "");
}

}  // namespace
}  // namespace domino::testing
