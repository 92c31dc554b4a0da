#pragma once

#include "executor/execution.h"
#include "executor/join/join_branches.h"
#include "executor/join/range_tests.h"

namespace osmia::engine {

/// One way to find the right rows that a left row may match, without looking at the others. Most joins have just one,
/// by their keys. One whose condition has branches, as an OR does, has one for each.
struct JoinPath {
  /// Positions in the rows: the join's own keys, and then those of the branch.
  std::vector<size_t> leftKeys;
  std::vector<size_t> rightKeys;
  std::vector<bool> nullsAreEqual;
  std::vector<RangeTest> ranges;
  /// What a pair of rows that is found this way must still pass; over both sides' columns.
  ExprPtr residual;
  /// As in JoinBranch.
  bool isRare = false;
  bool onlyMeetsNulls = false;
};

/// How a Join's rows are laid out, and what is done with them. The rows of both sides start with their keys.
struct JoinShape {
  JoinKind kind;
  /// One for each key.
  std::vector<bool> nullsAreEqual;
  std::vector<Type> leftTypes;
  std::vector<Type> rightTypes;
  /// What each side gives to the output, which is those of the left, those of the right, and any mark.
  std::vector<size_t> leftOutput;
  std::vector<size_t> rightOutput;

  std::vector<ColumnId> leftLayout;
  std::vector<ColumnId> rightLayout;
  std::vector<JoinPath> paths;
  /// What decides the mark of a pair that matches.
  ExprPtr markTest;

  /// For `x IN (SELECT y ...)`, whose mark is NULL if there is no match but there is a NULL on either side. The other
  /// two are set by the build, before any probe.
  bool marksNullKeys = false;
  bool rightIsEmpty = false;
  bool rightHasNullKey = false;

  size_t keyCount() const { return nullsAreEqual.size(); }
  /// Whether a left row without a match is output with NULLs.
  bool padsRight() const { return kind == JoinKind::Left || kind == JoinKind::Full || kind == JoinKind::Single; }
  /// Whether a right row without a match is output.
  bool keepsUnmatchedRight() const {
    return kind == JoinKind::Right || kind == JoinKind::Full || kind == JoinKind::RightAnti;
  }
  /// Whether right rows are output after all left rows, by whether they found a match.
  bool tracksRightMatches() const { return keepsUnmatchedRight() || kind == JoinKind::RightSemi; }
};

/// What a Join needs of its inputs, and gives.
struct JoinLayout {
  JoinLayout(const Join& join, const ColumnSet& needed, PlanContext& plans);

  JoinKeys keys;
  InputLayout left;
  InputLayout right;
  JoinShape shape{};
  Columns output;

 private:
  std::vector<JoinBranch> takeBranches(const Join& join, const PlanContext& plans);
  void addPath(const Join& join, const JoinBranch& branch, const PlanContext& plans);
  void layOutOutput(const Join& join, const ColumnSet& needed);
};

}  // namespace osmia::engine
