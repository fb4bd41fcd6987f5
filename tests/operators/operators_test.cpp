// Each operator's delta rule: after any changes, in any order that the plan allows, its output adds up to
// what it computes from the present rows alone.

#include <gtest/gtest.h>

#include <set>

#include "codegen/compiler.h"
#include "tests/operators/rig.h"
#include "tests/support/random.h"
#include "tests/support/temporary_folder.h"

namespace domino::testing {
namespace {

struct Query {
  const char* name;
  const char* sql;
  const char* clauses = "";
};

constexpr Query kQueries[] = {
    {"FilterAndMap", "SELECT id, 12 / v AS q FROM STREAMING a WHERE k > 1"},
    {"ServerCall", "SELECT k, hashint4(v) FROM STREAMING a"},
    {"Unnest", "SELECT id, e FROM STREAMING a, unnest(ARRAY[k, v]) e"},
    {"Union", "SELECT k FROM STREAMING a UNION ALL SELECT v FROM STREAMING b"},
    {"Except", "SELECT k, v FROM STREAMING a EXCEPT ALL SELECT k, v FROM STREAMING b"},
    {"Join", "SELECT k, a.v, b.v AS w FROM STREAMING a JOIN STREAMING b USING (k)"},
    {"JoinInLanes", "SELECT k, a.v, b.v AS w FROM STREAMING a JOIN STREAMING b USING (k)",
     "DISTRIBUTED BY (k)"},
    {"SelfJoin", "SELECT x.id, y.id AS other FROM STREAMING a x JOIN STREAMING a y ON x.k = y.v"},
    {"FullJoin", "SELECT a.id, b.v FROM STREAMING a FULL JOIN STREAMING b ON a.k = b.k AND a.v < b.v"},
    {"NotIn", "SELECT id FROM STREAMING a WHERE v NOT IN (SELECT v FROM STREAMING b WHERE b.k = a.k)"},
    {"Sums", "SELECT k, count(*), sum(v), avg(v), var_pop(v) FROM STREAMING a GROUP BY k"},
    {"Extremes", "SELECT k, min(v), max(v), count(DISTINCT v) FROM STREAMING a GROUP BY k"},
    {"OrderedAggregate", "SELECT k, array_agg(v ORDER BY v DESC) FROM STREAMING a GROUP BY k"},
    {"Percentiles",
     "SELECT k, percentile_cont(0.3) WITHIN GROUP (ORDER BY v), mode() WITHIN GROUP (ORDER BY v)"
     " FROM STREAMING a GROUP BY k"},
    {"Numbering", "SELECT row_number() OVER () FROM STREAMING a WHERE v > 1"},
    {"Closure",
     "WITH RECURSIVE r AS (SELECT k, v FROM STREAMING a"
     " WHERE id % 3 = 0 UNION SELECT r.k, b.v FROM r JOIN STREAMING b ON b.k = r.v) TABLE r"},
    {"Walks",
     "WITH RECURSIVE r AS (SELECT v FROM STREAMING a"
     " UNION ALL SELECT b.v FROM r JOIN STREAMING b ON b.k = r.v AND b.v > b.k) TABLE r"},
    {"GlobalAggregate", "SELECT count(*), max(v) FROM STREAMING a WHERE k = 1"},
    {"TopN", "SELECT k, v FROM STREAMING a ORDER BY v, k LIMIT 3 OFFSET 2"},
    {"TopNWithTies", "SELECT id, v FROM STREAMING a ORDER BY v DESC FETCH FIRST 2 ROWS WITH TIES"},
    {"DistinctOn", "SELECT DISTINCT ON (k) k, v FROM STREAMING a ORDER BY k, v"},
    {"Window",
     "SELECT k, v, rank() OVER w, lag(v) OVER w, sum(v) OVER w"
     " FROM STREAMING a WINDOW w AS (PARTITION BY k ORDER BY v)"},
    {"MovingFrame", "SELECT id, min(v) OVER (ORDER BY id ROWS 2 PRECEDING) FROM STREAMING a"},
    {"FrameOfValues",
     "SELECT k, sum(v) OVER (ORDER BY k RANGE BETWEEN 1 PRECEDING AND 1 FOLLOWING) FROM STREAMING a"},
    {"RunningTotal",
     "SELECT v, dense_rank() OVER w, avg(k) OVER w FROM STREAMING a WINDOW w AS (ORDER BY v)"},
    {"Ledger", "SELECT k, sum(v) FROM STREAMING a GROUP BY k WITH NO DATA"},
    {"Lookup", "SELECT a.id, d.v FROM STREAMING a JOIN d USING (k)"},
    {"Pad", "SELECT a.id, d.v FROM STREAMING a LEFT JOIN d ON a.k = d.k AND a.v < d.v"},
    {"Crossing",
     "SELECT id, k FROM STREAMING a WHERE id BETWEEN extract(epoch"
     " FROM now()) - 946684830 AND extract(epoch FROM now()) - 946684800"},
    {"CrossingBothWays", "SELECT id, v < extract(second FROM now())::int / 12 AS low FROM STREAMING a"},
    {"CrossingByKey",
     "SELECT id FROM STREAMING a"
     " WHERE to_timestamp(946684800 + id - k * 86400) > now() - k * interval '1 day 9 s'"},
    {"ClockMap", "SELECT k, sum(v * extract(minute FROM now())) FROM STREAMING a GROUP BY k"},
    {"ExpiringLedger",
     "SELECT a.id, d.v FROM STREAMING a JOIN d USING (k) WHERE a.id > extract(epoch FROM now()) - 946684830"},
};

/// Random tables, and the changes that lead from one state of them to the next.
class Tables {
 public:
  Tables() {
    for (int i = 0; i < 6; ++i) present_.push_back({'d', makeRow(), true});
  }

  /// The dimension comes first, and never changes.
  const std::vector<RowChange>& present() const { return present_; }

  /// Unless `inOrder`, a retraction may come before the row that it cancels.
  std::vector<RowChange> change(bool inOrder) {
    std::vector<RowChange> changes;
    for (auto count = random_.below(12); count > 0; --count) {
      const size_t victim = random_.below(std::max<size_t>(present_.size(), 40));
      if (victim < present_.size() && present_[victim].table != 'd') {
        changes.push_back({present_[victim].table, present_[victim].row, false});
        present_.erase(present_.begin() + static_cast<ptrdiff_t>(victim));
      } else {
        changes.push_back(
            present_.emplace_back(RowChange{random_.below(3) == 0 ? 'b' : 'a', makeRow(), true}));
      }
    }
    if (inOrder) return changes;
    for (size_t i = changes.size(); i > 1; --i) std::swap(changes[i - 1], changes[random_.below(i)]);
    if (random_.below(2) == 0)
      std::ranges::stable_partition(changes, [](const RowChange& one) { return !one.isInsert; });
    return changes;
  }

 private:
  Row makeRow() {
    const auto small = [&] {
      return random_.below(8) == 0 ? std::nullopt : std::optional(static_cast<int32_t>(random_.below(5)));
    };
    return {++lastId_, small(), small()};
  }

  Random random_{firstSeed()};
  int32_t lastId_ = 0;
  std::vector<RowChange> present_;
};

class Operators : public ::testing::TestWithParam<Query> {
 protected:
  void load(Rig& rig, std::span<const RowChange> rows) const {
    for (const bool dimension : {true, false}) {
      std::vector<RowChange> some;
      std::ranges::copy_if(rows, std::back_inserter(some),
                           [&](const RowChange& one) { return (one.table == 'd') == dimension; });
      rig.apply(some);
      rig.dataflow().flush();
    }
  }
  Bag recompute(const codegen::Program& program) {
    Bag result;
    Rig rig(program, delta::initialStateIds(*program.plan), database_, "scratch", result, clock_);
    load(rig, tables_.present());
    return result;
  }

  const TemporaryFolder folder_;
  state::Database database_{folder_.path(), 64 << 20};
  codegen::Compiler compiler_;
  Tables tables_;
  int64_t clock_ = 0;
};

TEST_P(Operators, AgreeWithRecomputation) {
  const auto program = compileQuery(compiler_, GetParam().sql, GetParam().clauses);
  const delta::StateIds ids = delta::initialStateIds(*program->plan);
  Bag result;
  std::optional<Rig> rig(std::in_place, *program, ids, database_, "s", result);
  load(*rig, tables_.present());
  std::set<Bag> results;
  for (int step = 0; step < 150; ++step) {
    // In seconds, it keeps about level with the ids.
    clock_ += step % 3 == 0 ? 9'000'000 : 0;
    const dataflow::DueTest isDue = rig->dataflow().dueTest();
    const Bag before = result;
    rig->dataflow().moveClock(clock_);
    rig->dataflow().flush();
    ASSERT_TRUE(result == before || (isDue && isDue(clock_))) << "step " << step;
    rig->apply(tables_.change(/*inOrder=*/program->plan->hasHistory));
    rig->dataflow().flush();
    ASSERT_FALSE(rig->dataflow().hasNegativeCounts()) << "step " << step;
    ASSERT_EQ(result, recompute(*program)) << "step " << step;
    results.insert(result);
    if (step % 7 == 0) rig->store().release();
    if (step % 11 == 0) {
      rig->store().checkpoint("made");
      rig.emplace(*program, ids, database_, "s", result, clock_);
    }
  }
  EXPECT_GT(results.size(), 5);
}

INSTANTIATE_TEST_SUITE_P(Each, Operators, ::testing::ValuesIn(kQueries),
                         [](const auto& one) { return one.param.name; });

TEST_F(Operators, AreAllAmongTheQueries) {
  std::set<size_t> kinds;
  for (const Query& query : kQueries) {
    const auto program = compileQuery(compiler_, query.sql);
    for (const delta::Operator& op : program->plan->operators) kinds.insert(op.node.index());
  }
  EXPECT_EQ(kinds.size(), std::variant_size_v<decltype(delta::Operator::node)>);
}

TEST_F(Operators, OfAChangedPlanKeepTheStateThatFits) {
  const std::string groups = "SELECT k, min(v) FROM STREAMING a GROUP BY k";
  const auto before = compileQuery(compiler_, groups);
  // The aggregate is no longer at the same place, nor are its columns.
  const auto after =
      compileQuery(compiler_, "SELECT k, v FROM STREAMING b WHERE v > 100 UNION ALL " + groups);
  const delta::StateIds ids = delta::initialStateIds(*before->plan);
  Bag result;
  {
    Rig rig(*before, ids, database_, "s", result);
    for (int step = 0; step < 10; ++step) rig.apply(tables_.change(false));
    rig.dataflow().flush();
    rig.store().checkpoint("made");
  }
  Rig rig(*after, delta::inheritStateIds(*after->plan, *before->plan, ids), database_, "s", result);
  for (int step = 0; step < 30; ++step) {
    rig.apply(tables_.change(false));
    rig.dataflow().flush();
    ASSERT_EQ(result, recompute(*after)) << "step " << step;
  }
}

TEST_F(Operators, ThatWouldHoldSomethingElseGetNewStateIds) {
  const auto keeps = [&](const std::string& one, const std::string& other) {
    const delta::Plan before = *compileQuery(compiler_, one)->plan;
    const delta::Plan after = *compileQuery(compiler_, other)->plan;
    const delta::StateIds ids = delta::inheritStateIds(after, before, delta::initialStateIds(before));
    const auto keeper = std::ranges::find_if(after.operators, [](const delta::Operator& op) {
      return std::holds_alternative<delta::Aggregate>(op.node) ||
             std::holds_alternative<delta::Take>(op.node);
    });
    return ids.at(keeper - after.operators.begin()) < before.operators.size();
  };
  const std::string sums = "SELECT k, sum(v) FROM STREAMING a WHERE v > 1 GROUP BY k";
  EXPECT_TRUE(keeps(sums, "SELECT k AS key, sum(v) + 1 AS more FROM STREAMING a WHERE v > 1 GROUP BY k"));
  EXPECT_FALSE(keeps(sums, "SELECT k, sum(v) FROM STREAMING a WHERE v > 2 GROUP BY k"));
  EXPECT_FALSE(keeps(sums, "SELECT k, sum(v) FROM STREAMING b WHERE v > 1 GROUP BY k"));
  EXPECT_FALSE(keeps(sums, "SELECT k, max(v) FROM STREAMING a WHERE v > 1 GROUP BY k"));
  EXPECT_FALSE(keeps("SELECT v + 1 AS w FROM STREAMING a WITH NO DATA",
                     "SELECT v + 2 AS w FROM STREAMING a WITH NO DATA"));
}

}  // namespace
}  // namespace domino::testing
