// The values of barriers and collectives.
#pragma once

#include "services.h"

#include <cstdint>
#include <span>

/// One work-item's call of oracleMeet().
struct Request {
    OracleScope scope = ScopeGroup;
    OracleForm form = FormReduce;
    OracleFold fold = FoldAdd;
    uint64_t value = 0;
    uint64_t operand = 0;
    uint64_t result = 0;
};

/// Sets the results of those that meet, which are in the order of their ids.
void answer(std::span<Request *const> requests);
