// What a kernel that runs in the oracle may call. It is plain C, because OpenCL C includes it too.
#pragma once

// NOLINTBEGIN(performance-enum-size): C cannot choose an enumeration's size.
enum OracleQuery {
    QueryLocalId,
    QueryLocalSize,
    QueryGroupId,
    QueryGroupCount,
    QuerySubGroupId,
    QuerySubGroupLocalId,
    QuerySubGroupSize
};

/// Who meets: a whole group, a whole sub-group, or those lanes of a sub-group that get there together.
enum OracleScope { ScopeGroup, ScopeSubGroup, ScopeActiveLanes };

/// What each gets: the fold of all values, of those up to its own, or of those before it; or one member's
/// value.
enum OracleForm { FormReduce, FormInclusive, FormExclusive, FormPick, FormFirst };

enum OracleFold { FoldAdd, FoldMin, FoldMax, FoldSignedMin, FoldSignedMax, FoldOr, FoldXor };
// NOLINTEND(performance-enum-size)

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

unsigned long oracleQuery(enum OracleQuery query, unsigned dimension);

/// Waits for the others. `operand` is the fold's identity, or for FormPick the id of the source within the
/// scope.
unsigned long oracleMeet(enum OracleScope scope, enum OracleForm form, enum OracleFold fold,
                         unsigned long value, unsigned long operand);

/// These keep a work-item's position: the line that each of its active calls has reached.
void oracleEnterFunction(void);
void oracleLeaveFunction(void);
void oracleAt(unsigned line);

/// Waits at a loop's last line until no lane of the sub-group is still in this round.
void oracleEndRound(unsigned line);

/// Fills a local variable with rubbish, if the caller is the first of its group to declare it.
void oracleDeclareLocal(void *start, unsigned long bytes);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
